import { testPack } from "./pack-test.ts";

// Neither server has an org to call: the first is given no credentials, and the second has an empty home.
testPack(
  "salesforce",
  [
    { npm: ["@tsmztech/mcp-server-salesforce@0.0.6"], program: "salesforce-connector" },
    {
      npm: ["@salesforce/mcp@0.30.15"],
      program: "sf-mcp-server",
      runtime: "nodejs=22",
      args: ["--no-telemetry", "--orgs", "DEFAULT_TARGET_ORG", "--toolsets", "all", "--allow-non-ga-tools"],
      env: { SF_DISABLE_TELEMETRY: "true", SF_SKIP_NEW_VERSION_CHECK: "true" },
    },
  ],
  {
    needNoRule: {
      // Every org that the server may use counts as the company's.
      "*": "usernameOrAlias directory",
      // These narrow or order a read, and cannot add an object to what it returns.
      "salesforce_*query* run_soql_query test_lds_graphql_query":
        "whereClause havingClause groupByFields orderBy limit useToolingApi operation variables apiVersion",
      // These reads are labelled whatever they ask for.
      "salesforce_search_* salesforce_describe_object salesforce_read_*": `searchTerm searchPattern searchIn objects
        withClauses updateable viewable objectName className triggerName namePattern includeMetadata`,
      salesforce_manage_debug_logs: "operation username logLevel expirationTime limit logId includeBody",
      "run_a*_test resume_tool_operation get_username": `agentApiName testLevel classNames methodNames suiteName
        testRunId async verbose codeCoverage jobId wait defaultTargetOrg defaultDevHub`,
      // Code and setup are judged whatever their arguments.
      "salesforce_write_* salesforce_execute_anonymous":
        "operation className triggerName objectName apiVersion body apexCode logLevel",
      "salesforce_manage_object salesforce_manage_field*": `operation objectName fieldName label pluralLabel
        description nameFieldLabel nameFieldType nameFieldFormat sharingModel type required unique externalId length
        precision scale referenceTo relationshipLabel relationshipName deleteConstraint picklistValues grantAccessTo
        profileNames readable editable`,
      "create_scratch_org create_org_snapshot assign_permission_set": `devHub sourceOrg name description duration
        edition definitionFile alias async setDefault username orgName permissionSetName onBehalfOf`,
      "deploy_metadata promote_devops_center_work_item":
        "sourceDir manifest ignoreConflicts apexTestLevel apexTests workItemNames isFullDeploy",
      // These work between the company's org and the local project.
      "retrieve_metadata enrich_metadata open_org fetch_lds_graphql_schema":
        "sourceDir manifest ignoreConflicts metadataEntries filePath outputPath apiVersion",
      "*_devops_center_*": `project projectId subject description status workItemName requestId commitMessage
        errorDetails sourcebranch sourceBranchName targetBranchName localPath repoPath`,
      "*_code_analyzer* scan_apex_class_for_antipatterns": `target selector ruleName engineName allowFullList
        resultsFile topN allowLargeResultSet sortBy sortDirection className apexFilePath identifier`,
      // These tools reach no org, and answer with advice.
      "get_ast_nodes_to_generate_xpath create_custom_rule":
        "sampleCode xpath ruleName description language engine priority workingDirectory",
      "guide_* explore_* orchestrate_*": `mode topic hasImages name names type subtype category subcategory search
        prefix hooks detail_level lightning_component slds_class styling_hook clearRequirements skipValidation`,
      "*_aura_* *_lwc*":
        "componentName files name namespace client prd draftPrd mode errorCode errorMessage js html css jsMetaXml",
      "validate_and_optimize score_issues": `suite validators summaryFormat targetPaths issues codeAnalyzerResults
        codeAnalyzerResultsFiles validatorScores`,
    },
  },
);
