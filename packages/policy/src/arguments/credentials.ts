/** Recognises credential files and secret environment variables by their names. */

const words = (list: string) => list.trim().split(/\s+/).join("|");

const BACKUP = /(?:[._-](?:bak|backup|old|orig|save|swp|tmp|copy|\d+)|~)+$/;
const TEMPLATE = /(?:^|[._-])(?:examples?|samples?|template|tmpl|tpl|dist|(?<!^)defaults?|schema)(?:[._-]|$)/;
const SOURCE_OR_PROSE = /\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kt|swift|cs|exs?|md|mdx|rst|html|snap)$/;
const DOTENV = /^(?:\.env(?:rc)?|\.dev\.vars|\.flaskenv)(?:[._-].*)?$|\S\.env(?:\.[\w-]+)*$|^env\.(?:local|prod\w*)$/;
const NO_DOTENV = /^(?:process|import\.meta|[jt]sconfig)\.env\b/;

const KEY_FILE = /[^\s.]\.(?:pem|key)$|^\.(?:pem|key)$/;
const PRIVATE = /priv|secret/;
const PUBLIC_KEY = /(?:^|[._-])pub(?:lic)?(?:key)?[._-]/;
const CERTIFICATE =
  /(?:^|[._-])(?:(?:root)?ca|(?:ca)?certs?|certificates?|crt|csr|(?:full)?chain|roots?|dhparams?)\d*[._-]/;

const DATA = "(?:json|ya?ml|toml|ini|txt|properties|conf|cfg|xml|csv)";
const NAME = new RegExp(
  `^(?:${words(String.raw`
    [._]netrc \.npmrc \.pypirc \.pgpass pgpass\.conf \.git-credentials \.vault[-_](?:token|pass\w*)(?:\.txt)? \.my\.cnf
    \.mylogin\.cnf \.htpasswd \.s3cfg \.boto \.dockercfg \.terraformrc \.databrickscfg \.sentryclirc \.authinfo \.msmtprc
    \.renviron \.?pg_service\.conf (?:.*[._-])?deploy[-_]key \.(?:[\w-]+[-_])?(?:token|api[-_]?key)
    (?:.*[._-])?(?:token|password|(?:api|access|secret|private)[-_]?keys?)\.txt \.?(?:secrets?|credentials)\.(?:ba|z)?sh
    \.?credentials [\w-]*\.secrets? (?:.*[._-])?(?:credentials|secrets?)(?:[._-](?:local|dev\w*|staging|prod\w*|tfrc))?\.${DATA}
    client_secret.*\.json (?:.*[._-])?service[-_]?account(?:[-_]?key)?\.json .*-adminsdk-.*\.json (?:sa|gcp|gcloud)[-_]key\.json
    .*accesskeys\.csv token\.(?:json|pickle) wp-config\.php local\.settings\.json key(?:store)?\.properties rclone\.conf
    (?:.*[._-])?kubeconfig(?:[._-][\w-]+)?(?:\.ya?ml)? (?:id|ssh_host)_(?:rsa|dsa|ecdsa|ed25519)[\w-]*
    .*\.(?:p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|ovpn|tfstate|tfvars(?:\.json)?)
  `)})$`,
);

/** Paths where programs keep their logins, under file names that would not show it. */
const LOGIN = new RegExp(
  `(?:^|/)(?:${words(String.raw`
    \.(?:aws|azure|kube|gnupg|password-store) \.aws/config \.aws/\w+/cache/.* \.kube/[\w-]+ gh/hosts\.yml \.docker/config\.json containers/auth\.json
    \.config/(?:gh|gcloud|glab-cli|doctl|op|sops|stripe|github-copilot)(?:/.*)? \.config/hub \.gnupg/.* \.password-store/.*
    \.m2/settings(?:-security)?\.xml \.gradle/gradle\.properties \.(?:composer|codex)/auth\.json (?:composer|pypoetry)/auth\.\w+
    \.(?:cache/)?huggingface/(?:stored_)?tokens? \.fly/config\.yml \.kaggle/kaggle\.json \.wrangler/config/.* \.oci/config
    (?:run|var/run)/secrets(?:/.*)? proc/.*/environ etc/g?shadow etc/ssl/private(?:/.*)? etc/kubernetes/admin\.conf k3s/k3s\.yaml
  `)})$`,
);
/** These folders count only in a home directory, since a project may use the same names for its deployment files. */
const IN_HOME = /(?:^~[^/]*|^\/root|\/(?:home|users)\/[^/]+)\/(?:\.(?:aws|azure|kube)\/.*|\.docker(?:\/\*)?)$/;
const IN_SSH = /(?:^|\/)\.ssh(?:\/|$)/;
const PUBLIC_IN_SSH = /\.pub$|^(?:known_hosts|authorized_keys|allowed_signers|config)$/;
const IN_SECRETS = /(?:^|\/)\.?secrets\/[^/.]+(?:\.txt)?$/;
/** Inside a source tree, `credentials` is a folder of code. */
const SOURCE_FOLDER = /(?:^|\/)(?:src|lib|internal|pkg|packages|modules|components|tests?|spec|docs)\/credentials$/;
const TRANSLATION = /(?:^|\/)(?:locales?|i18n|translations|templates)\/(?:[^/]+\/)?[^/]+\.(?:json|ya?ml)$/;
/** These files only mention secrets, or contain them in encrypted form. */
const ABOUT_SECRETS =
  /(?:^|\/)(?:\.github\/workflows\/[^/]+\.ya?ml|(?:[^/]*[._-])?(?:sealed|external)[._-]secrets?\.ya?ml|(?:make|docker|just)file|readme|license|owners)$/;
/** No file system allows a longer name. Of a longer path, only the end is tested. */
const NAME_CHARS_MAX = 255;
const PATH_CHARS_MAX = 1024;

function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** Whether the file is a list of `NAME=value` lines, such as `.env`. */
export function isDotenvFile(path: string): boolean {
  const name = nameOf(path).toLowerCase();
  return name.length <= NAME_CHARS_MAX && DOTENV.test(name.replace(/~$/, "")) && !NO_DOTENV.test(name);
}

/** Whether a path, with `/` between its segments, names a credential file or a folder that is meant for credentials. */
export function isCredentialFile(resolved: string): boolean {
  const path = resolved.slice(-PATH_CHARS_MAX).toLowerCase();
  // Windows drops these from the end of a name.
  const written = nameOf(path).replace(/(?<=\w)(?:::\$data|[. ]{1,8})$/, "");
  if (written.length > NAME_CHARS_MAX) return false;
  const name = written.replace(BACKUP, "");
  if (IN_SSH.test(path)) return !PUBLIC_IN_SSH.test(name);
  if (LOGIN.test(path) || IN_HOME.test(path)) return true;
  if (KEY_FILE.test(name)) return isPrivateKey(name, path);
  if (TEMPLATE.test(name.replace(/example\.(?:com|org|net)|_default_/, "")) || SOURCE_OR_PROSE.test(name)) return false;
  if (SOURCE_FOLDER.test(path) || TRANSLATION.test(path) || ABOUT_SECRETS.test(path)) return false;
  return isDotenvFile(name) || NAME.test(name) || IN_SECRETS.test(path);
}

function isPrivateKey(name: string, path: string): boolean {
  if (PRIVATE.test(name)) return true;
  if (PUBLIC_KEY.test(name)) return false;
  return name.includes("key") || !(CERTIFICATE.test(name) || path.includes("/ssl/certs/"));
}

const SECRET_WORD = /(?:TOKEN|SECRETS?|PASSWORDS?|PASSWD|PASSPHRASE|CREDENTIALS?|(?:API|ACCESS|PRIVATE)KEY)\d*$/;
const SECRET_LAST_WORD = /^(?:KEYS?|TOKENS|PASS|PWD|PW|PAT|AUTH|CREDS|JWT|BEARER|COOKIE|MNEMONIC|WEBHOOK)$/;
/** As the last word of a name, these mean that the variable describes a secret and does not contain it. */
const ABOUT = new RegExp(
  `^(?:${words(`
    FILE PATH DIR NAME ID ARN URL URI ENDPOINT HOST PORT TYPE KIND HEADER PREFIX LIMIT COUNT BUDGET USAGE SIZE LENGTH LEN MIN
    MAX TTL EXPIRY EXPIRES EXPIRATION LIFETIME TIMEOUT SECONDS MINUTES DAYS ENABLED REQUIRED POLICY PROVIDER BACKEND STORE
    HELPER MANAGER ISSUER AUDIENCE ALGORITHM REGION VERSION ALIAS ADDRESS
  `)})$`,
);
/** Before `KEY`, these give the word another sense. */
const OTHER_KEY = "CACHE SORT PARTITION PRIMARY FOREIGN OBJECT PROJECT ISSUE TICKET IDEMPOTENCY ROUTING HOT";
/** Before `TOKEN`, these refer to a language model's text or to a page of results. */
const OTHER_TOKEN = "INPUT OUTPUT PROMPT COMPLETION THINKING CONTEXT NEXT PAGE EOS BOS PAD";
/** Before any word for a secret, these make the variable a count or a switch, or say that it is public. */
const NO_SECRET = "PUBLIC PUB PUBLISHABLE MAX MIN NUM N TOTAL PER NO USE SKIP ENABLE DISABLE REQUIRE HAS";
const OTHER_SENSE = new RegExp(
  `^(?:${[
    `(?:${words(OTHER_KEY)})_KEY`,
    `(?:${words(OTHER_TOKEN)})_TOKEN`,
    "NEW_TOKENS|(?:FIRST|SECOND)_PASS$",
    `(?:${words(NO_SECRET)})_(?:KEY|TOKEN|PASS$|AUTH)`,
  ].join("|")})`,
);
const CONNECTION =
  /(?:^|_)(?:(?:DATABASE|DB|POSTGRES(?:QL)?|PG|MYSQL|MONGO(?:DB)?|REDIS|AMQP|BROKER|PRISMA)_UR[LI]|DSN|CONNECTION_STRING)(?:$|_(?!FILE|PATH|NAME|PREFIX|ENABLED))/;

/** Whether the variable is a connection string, which usually contains the password. */
export function isConnectionVariable(name: string): boolean {
  return CONNECTION.test(name);
}

/** Whether an environment variable's name shows that its value is a secret. */
export function isSecretVariable(name: string): boolean {
  if (isConnectionVariable(name) || /(?:ACCESS_KEY|(?:VAULT|ROLE)_SECRET)_ID$|WEBHOOK_URL$/.test(name)) return true;
  if (name === "PWD" || name === "GOOGLE_APPLICATION_CREDENTIALS" || /^[a-z]*$/.test(name)) return false;
  const parts = name.toUpperCase().split("_");
  if (ABOUT.test(parts.at(-1) ?? "")) return false;
  return parts.some((part, at) => {
    const isLast = at === parts.length - 1;
    const isSecret = SECRET_WORD.test(part) || (isLast ? SECRET_LAST_WORD.test(part) : part === "KEY" && at > 0);
    return isSecret && !OTHER_SENSE.test(`${parts[at - 1] ?? ""}_${part}`);
  });
}

/** Whether the variable contains the path of a credential file, as `TOKEN_FILE` does. */
export function pointsToCredential(name: string): boolean {
  const subject = /^(\w+)_(?:FILE|PATH)$/.exec(name)?.[1];
  return subject ? subject === "ENV" || isSecretVariable(subject) : /^KUBECONFIG$|_CREDENTIALS$/.test(name);
}
