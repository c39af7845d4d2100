pack:
  summary: The rules that every pack shares; always included
  settings:
    own_hosts:
      kind: domains
      about: Hosts that only your company controls, beside its domains, such as acme.atlassian.net
  shared_exceptions:
    confidential-data-out: [unclassified-data-out]
  constants:
    # The usual names, for `matches`. The extractor of the same name knows more names, and more exceptions.
    credential_files: '(?i)(^|/)((([^/]*([^e/]|[^l/]e|[^p/]le))?\.env|\.dev\.vars)([._-](local|dev\w*|test|stag\w*|prod\w*|qa|ci|bak|backup|old))*|\.(env|net|npm|pypi)rc|\.(pgpass|vault-token|my\.cnf)|(\.|\.git-)?credentials(\.(json|toml))?|secrets?\.(json|ya?ml|toml)|kubeconfig|id_(rsa|ecdsa|ed25519)|[^/]*\.(pem|key|p12|pfx|jks|tfvars|tfstate(\.backup)?))$|(^|/)\.((aws|gnupg|kube|azure|config/(gcloud|gh))(/|$)|docker(/config.json|/?$)|ssh(/?$|/.*([^b]|[^u]b|[^p]ub)$))'

# It only reports. Set this to enforce once `headgate replay` shows no ordinary work stopped.
mode: monitor
# A link or an address under these counts as trusted, wherever the agent got it.
trusted_domains: [$domains, $own_hosts]
# A tool that no app names may return an outsider's text or confidential data, and may send anywhere.
unmatched_tools: { untrusted: true, tags: unclassified, exposure: unknown }

rules:
  - id: restricted-data-out
    description: Credentials, card numbers and the like stay inside
    source: { min_classification: restricted, tags: secret }
    destination: { exposure: [external, public] }
    unless: [{ exposure: unknown }]
    action: block

  - id: confidential-data-public
    description: Nothing is published after a confidential read
    source: { min_classification: confidential }
    destination: { exposure: public }
    unless: [{ exposure: unknown }]
    action: block

  - id: confidential-data-out
    description: After a confidential read, a person decides what goes to an outsider or to a place that cannot be seen
    source: { min_classification: confidential }
    destination: { exposure: [external, public] }
    action: require_approval

  - id: unclassified-data-out
    description: What a tool that no app names has returned may be confidential, so a person decides what is known to leave
    source: { tags: unclassified }
    destination: { exposure: [external, public] }
    unless: [{ exposure: unknown }]
    action: require_approval
