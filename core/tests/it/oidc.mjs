// oidc-provider, with a small API beside it that checks proofs by `jose`. It ends with its input.
import { hash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [folder, secret] = process.argv.slice(2);
const { resolve } = createRequire(`${folder}/`);
const load = (name) => import(pathToFileURL(resolve(name)));
const { default: Provider } = await load("oidc-provider");
const { EmbeddedJWK, calculateJwkThumbprint, jwtVerify } = await load("jose");

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;
const provider = new Provider(issuer, {
  clients: ["basic", "post"].map((id) => ({
    client_id: id,
    client_secret: secret,
    token_endpoint_auth_method: `client_secret_${id}`,
    grant_types: ["client_credentials"],
    redirect_uris: [],
    response_types: [],
  })),
  scopes: ["pay"],
  ttl: { ClientCredentials: 600 },
  features: {
    clientCredentials: { enabled: true },
    devInteractions: { enabled: false },
    dPoP: { enabled: true, nonceSecret: randomBytes(32), requireNonce: () => true },
  },
});
let [issued, challenges] = [0, 0];
provider.on("grant.success", () => issued++);
provider.on("grant.error", (_, { error }) => (challenges += error === "use_dpop_nonce"));

async function api(request) {
  const [scheme, value] = request.headers.authorization.split(" ");
  const token = await provider.ClientCredentials.find(value);
  if (scheme !== token.tokenType) throw new Error("the scheme is not the token's");
  if (token.jkt) {
    const options = { typ: "dpop+jwt", algorithms: ["ES256"], maxTokenAge: 60 };
    const { payload, protectedHeader } = await jwtVerify(request.headers.dpop, EmbeddedJWK, options);
    const holds =
      (await calculateJwkThumbprint(protectedHeader.jwk)) === token.jkt &&
      payload.ath === hash("sha256", value, "base64url") &&
      `${payload.htm} ${payload.htu}` === `GET ${issuer}/api`;
    if (!holds) throw new Error("the proof is not for this request");
  }
  if (request.url.endsWith("?revoke")) await token.destroy();
  return { client: token.clientId, scope: token.scope, jkt: token.jkt, issued };
}

const oauth = provider.callback();
server.on("request", (request, response) => {
  if (request.url === "/challenges") return response.end(`${challenges}`);
  if (!request.url.startsWith("/api")) return oauth(request, response);
  api(request).then(
    (seen) => response.end(JSON.stringify(seen)),
    ({ message }) => response.writeHead(401).end(JSON.stringify({ message })),
  );
});
console.log(issuer);
process.stdin.resume().on("end", () => process.exit());
