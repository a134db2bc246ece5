// Between the runner's records and the SDK's objects.

import * as sdk from "conformance";

import type { Host } from "./driver.js";
import type { ClientRecord, CredentialRecord, FileRecord } from "./protocol.js";

/** The same record with its keys in another case. */
export function renamed(record: object, to: "camel" | "snake"): Record<string, unknown> {
  const name = (key: string) =>
    to === "camel"
      ? key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase())
      : key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const convert = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(convert);
    return typeof value === "object" && value ? renamed(value, to) : value;
  };
  const members = Object.entries(record) as [string, unknown][];
  return Object.fromEntries(members.map(([k, v]) => [name(k), k === "headers" ? v : convert(v)]));
}

export async function clientOptions(record: ClientRecord) {
  const { base_url, contract, credential, retry = {}, root_certificate, ...rest } = record;
  const { budget_reserve: reserve, budget_window_ms: windowMs, ...policy } = retry;
  return {
    ...renamed(rest, "camel"),
    baseUrl: base_url,
    contract,
    credential: credential && (await credentialOf(credential)),
    retry: renamed(policy, "camel"),
    budget: { reserve, windowMs },
    network: root_certificate ? { rootCertificates: [root_certificate] } : undefined,
  };
}

export async function credentialOf(record: CredentialRecord): Promise<sdk.Credential | undefined> {
  switch (record.type) {
    case "none":
      return undefined;
    case "bearer":
      return sdk.Credential.token(record.token);
    case "callback": {
      const { tokens } = record;
      return sdk.Credential.callback(() => (tokens.length > 1 ? tokens.shift() : tokens[0])!);
    }
    case "oauth":
      return sdk.Credential.clientCredentials({
        clientId: record.client_id,
        clientSecret: record.client_secret,
        tokenUrl: record.token_url,
        dpop: record.dpop ? await sdk.DpopKey.generate() : undefined,
      });
    case "exchange":
      return sdk.Credential.tokenExchange({
        clientId: record.client_id,
        clientSecret: record.client_secret,
        subject: record.subject_token,
        actor: record.actor_token,
      });
  }
}

export function uploadOf(record: FileRecord): sdk.Upload {
  if (record.type === "path") return sdk.fileFromPath(record.path);
  const blob = new Blob([record.text]);
  return record.type === "once" ? blob.stream() : blob;
}

export function errorRecord(error: sdk.Error, host: Host): object {
  const intent = error instanceof sdk.UnknownOutcomeError ? error.intent : undefined;
  return {
    ...renamed({ ...error }, "snake"),
    message: error.message,
    params: error.params,
    body: error.body,
    intent: intent && { key: intent.key, saved: intent.export() },
    printed: [String(error), error.stack, JSON.stringify(error), host.inspect(error)].join("\n"),
  };
}
