import { expect, test } from "vitest";
import { masked } from "../testing/masking.ts";
import { generated, tagsOf } from "../testing/outputs.ts";
import { PLACEHOLDER } from "./placeholder.ts";

const PASSWORDS = [["Summer", "2024", "!"].join(""), generated(14), "river-42-stone"];
const key = generated(32);
const fill = (template, value) => JSON.parse(JSON.stringify(template).replaceAll("§", value));

test.each(
  [
    "sshpass -p § ssh -p 2222 ann@box",
    "sshpass -p'§' scp a box:",
    "+ /usr/bin/mysqldump -h db -u root -p§ shop",
    'docker exec -it db mysql -uroot -p"§" -e "select 1"',
    'ssh box "mariadb -p§ shop"',
    "mysql -h mongo \\\n  -p§ \\\n  shop",
    "root  4021  0.0  0.1 11:02 0:00 mongosh --host db -u ann -p § admin",
    "podman login quay.example -u ci -p §",
    "helm registry login -p § registry.example",
    "az login --service-principal -u app -p § --tenant acme",
    "redis-cli -h mysql -a § ping",
    "redis-server --requirepass §",
    "sqlcmd.exe -S db -U sa -P §",
    "ldapsearch -D cn=admin -w § -b dc=acme",
    "unzip -P § a.zip && ls",
    "7z x -p§ a.7z",
    "ssh-keygen -t ed25519 -N '§' -f id",
    "openssl enc -d -k § -in a",
    "openssl rsa -passin pass:§ -in a",
    "keytool -list -storepass § -keystore a.jks",
    "curl -sSu 'ann:§' acme.example",
    "curl --proxy-user=ann:§ acme.example",
    "http -a ann:§ acme.example",
    "smbclient //box/share -U ann%§",
    "lftp -u ann,§ box",
    "xfreerdp /u:ann /p:§ /v:box",
    "htpasswd -bc .htpasswd ann §",
    "gh secret set DEPLOY --body §",
    "echo § | docker login -u ci --password-stdin",
    "echo '§' | sudo -S true",
    "echo 'ann:§' | chpasswd",
    "wget --http-password § acme.example",
    "deploy --db-pass '§' --dry-run",
    "Connect-Server -Password §",
    "args:\n  - --admin-password\n  - §\n",
    "ENV DB_PASSWORD §",
    "machine box\n  login ann\n  password §",
    "ALTER ROLE app WITH PASSWORD '§';",
    "CREATE USER ann IDENTIFIED WITH caching_sha2_password BY '§';",
    { Cmd: ["redis-cli", "-a", "§", "ping"] },
    { args: ["--verbose", "--password", "§"] },
    "run(['sshpass', '-p', '§', 'ssh'])",
  ].map((template) => [template]),
)("a password is found, and it alone is masked, in %j", async (template) => {
  for (const password of PASSWORDS) {
    expect(await tagsOf(fill(template, password)), password).toStrictEqual(["secret"]);
    expect(await masked(fill(template, password))).toStrictEqual(fill(template, PLACEHOLDER));
  }
});

test.each([
  "vercel deploy --token § --prod",
  "tool --client-secret '§'",
  "dotnet nuget push --api-key § a.nupkg",
  "aws configure set aws_secret_access_key §",
  "npm config set //registry.example/:_authToken §",
])("a key is found, and it alone is masked, in %j", async (template) => {
  expect(await masked(fill(template, key))).toBe(fill(template, PLACEHOLDER));
});

test.each([
  "docker run --name mysql -p 127.0.0.1:3306:3306 -u 1000:1000 mysql:8",
  "docker compose -p shop-2024-test up",
  "aws sso login -p admin-2024-prod",
  "mysql -u root -p shop_2024_test",
  'mysql -p"$DB_PASSWORD" -P3306 shop',
  "mysql -uroot -ppassword123",
  "mysql shop; mkdir -pv2024builds",
  "mysql shop && cp -p2024builds a",
  "sshpass -f pw.txt ssh -p 2222 box",
  "sshpass -e ssh -p 22022 deploy01@box",
  "sshpass -p <password> ssh box",
  "docker login -u ci -p $(cat token1.txt)",
  "redis-cli -p 6380 -n 12 keys user123456",
  "zip -r -P $ZIP_PW1 out2024.zip .",
  "ansible-playbook --ask-become-pass site2024-play",
  "pg_dump --no-password shop_2024_test",
  "  --password PASSWORD   the password\n  --token string   A base64url value\n  --pass    pbkdf2sha256 is used",
  "tool --password-file /run/secrets/db01 --token-type Bearer2024",
  `list --page-token ${key} --cache-key ${key}`,
  "socat -u UDP-RECV:7777,reuseaddr,fork -",
  "chown -R app:app2024x . && docker run --user 1000:1000 web",
  "echo $REGISTRY_PW1 | docker login --password-stdin",
  "az webapp create -g shop -p plan-2024-west -n site",
  "See the ssh-keygen -N option, and the mysql -p option.",
])("no secret in %j", async (text) => expect(await tagsOf(text)).toStrictEqual([]));
