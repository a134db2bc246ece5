// Pays, lists and exports against the sandbox. docs/typescript.md says how to run it.

import { Client, UnknownOutcomeError, type Payment } from "payments";

const client = new Client({ baseUrl: process.env.API_URL, token: process.env.API_TOKEN });

async function pay(order: string, amount: number): Promise<Payment> {
  try {
    return await client.payments.create({ amount, currency: "usd", reference: order });
  } catch (error) {
    if (!(error instanceof UnknownOutcomeError)) throw error;
    // The server may have done it. This sends the same key and bytes, so it cannot charge twice.
    return (await client.resume<Payment>(error.intent)).json();
  }
}

const payment = await pay("order-1", 2500);
console.log(`paid ${payment.id}`);

// The replica lags, but the session reads its own writes.
for await (const { id, amount, currency } of client.payments.list()) {
  console.log(`listed ${id}: ${amount} ${currency}`);
}

const handle = await client.exports.create({ format: "csv" });
const { state } = await handle.wait({
  onProgress: (status) => console.log(`export ${status.state}`),
});
console.log(`the export ended as ${state}`);
