use payments::types::{NewCard, NewFile, NewPayment, Payment, PaymentStatus, Problem};
use payments::{Body, Error, ErrorCode, Outcome, RetryPolicy, Upload};

use crate::{builder, client, dollars, sandbox};

#[tokio::test]
async fn a_payment_is_made_once_for_each_key() {
    let sandbox = sandbox();
    let client = client(&sandbox);
    let pay = client.payments().create(dollars(2500).reference("order-1")).idempotency_key("k1");
    let payment = pay.clone().await.unwrap();
    assert_eq!((payment.amount, &payment.status), (2500, &PaymentStatus::Succeeded));
    payment.created_at.to_system_time().unwrap();

    let again = pay.send().await.unwrap();
    assert_eq!((&again.value, again.meta().replayed()), (&payment, true));
    assert_eq!(client.payments().get(&payment.id).await.unwrap(), payment);
    let ledger = sandbox.ledger().unwrap();
    let references: Vec<_> = ledger.payments.iter().map(|p| p.reference.as_deref()).collect();
    assert_eq!(references, [Some("order-1")]);
    let seen = sandbox.requests().unwrap();
    assert!(seen[0].envelope.values().any(|value| value.contains("payments/1.0.0")), "{seen:?}");
}

#[tokio::test]
async fn an_error_has_a_code_and_a_typed_body() {
    let sandbox = sandbox();
    let error = client(&sandbox).payments().create(NewPayment::new(1, "xxx")).await.unwrap_err();
    assert_eq!(ErrorCode::of(&error), Some(ErrorCode::PaymentDeclined));
    assert_eq!(error.outcome, Outcome::NotApplied);
    assert_eq!(error.decode::<Problem>().unwrap().status, 402);
}

#[tokio::test]
async fn an_unknown_outcome_is_resumed_and_its_reply_decoded() {
    let sandbox = sandbox();
    let once = RetryPolicy { max_attempts: 1, ..RetryPolicy::default() };
    let client = builder(&sandbox).retry(once).build().unwrap();
    sandbox.configure(|conditions| conditions.lose_replies = 1).unwrap();
    let Err(Error::UnknownOutcome(unknown)) = client.payments().create(dollars(900)).await else {
        panic!("the reply was not lost");
    };
    let payment: Payment = client.resume(&unknown.intent).await.unwrap().decode().unwrap();
    let ledger = sandbox.ledger().unwrap();
    assert_eq!(ledger.payments.iter().map(|p| &p.id).collect::<Vec<_>>(), [&payment.id]);
}

#[tokio::test]
async fn failover_gives_a_client_of_the_same_type() {
    let sandbox = sandbox();
    let other = client(&sandbox).failover(Some("us-east")).await.unwrap().client;
    other.payments().create(dollars(1)).await.unwrap();
    assert_eq!(sandbox.ledger().unwrap().payments[0].region, "us-east");
}

#[tokio::test]
async fn files_go_up_in_either_form_and_come_down() {
    let sandbox = sandbox();
    let client = client(&sandbox);
    let form = NewFile::new(Upload::bytes("a.txt", "in a form")).purpose("test");
    let stored = client.files().upload(form).await.unwrap();
    assert_eq!((stored.name.as_deref(), stored.purpose.as_deref()), (Some("a.txt"), Some("test")));
    let raw = client.files().upload_raw(Body::bytes("alone")).name("b.txt").await.unwrap();

    for (id, content) in [(&stored.id, "in a form"), (&raw.id, "alone")] {
        assert_eq!(client.files().download(id).await.unwrap().bytes().await.unwrap(), content);
    }
    client.files().delete(&raw.id).await.unwrap();
    let gone = client.files().download(&raw.id).await.unwrap_err();
    assert_eq!(ErrorCode::of(&gone), Some(ErrorCode::NotFound));
}

#[test]
fn debug_output_hides_sensitive_fields() {
    let shown = format!("{:?}", NewCard::new("4242424242424242", "737").holder("A Holder"));
    assert_eq!(
        shown,
        r#"NewCard { number: "<secret>", cvc: "<secret>", holder: Some("A Holder") }"#
    );
}
