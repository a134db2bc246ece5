"""Makes the same calls as stripe.rs, with Stripe's own package."""

import json
import sys
from pathlib import Path

import stripe

url, fixture = sys.argv[1:]
calls = json.loads(Path(fixture).read_text(encoding="utf-8"))
stripe.enable_telemetry = False
api = stripe.StripeClient("sk_test_example", base_addresses={"api": url}).v1

api.customers.create(calls["customer"])
api.customers.update("cus_1", calls["cleared"])
api.checkout.sessions.create(calls["session"])
api.subscriptions.create(calls["subscription"])
api.payment_intents.create(calls["intent"])
api.customers.list(calls["listing"])
