use payments::types::{ExportFormat, ExportState, NewExport, PaymentBatch, PaymentBatchItem};
use payments::{ErrorCode, Options, Outcome, SavedOperation};

use crate::{client, dollars, sandbox, test_mode_client};

#[tokio::test]
async fn an_export_is_saved_taken_up_and_awaited() {
    let sandbox = sandbox();
    let first = client(&sandbox);
    let payment = first.payments().create(dollars(1)).await.unwrap();
    let started = first.exports().create(NewExport::new(ExportFormat::Csv)).await.unwrap();
    let saved = SavedOperation::import(&started.save().export()).unwrap();

    let second = client(&sandbox);
    let handle = second.exports().attach_create(&saved).await.unwrap();
    let mut states = Vec::new();
    let done = handle.wait_with(None, |status| states.push(status.state.clone())).await.unwrap();
    assert_eq!(states.last(), Some(&Some(ExportState::Complete)));
    let file = second.files().download(&done.result.unwrap().id).await.unwrap();
    assert!(String::from_utf8_lossy(&file.bytes().await.unwrap()).contains(&payment.id));
}

#[tokio::test]
async fn an_export_that_fails_is_an_error_with_its_code() {
    let sandbox = sandbox();
    let create = test_mode_client(&sandbox).exports().create(NewExport::new(ExportFormat::Jsonl));
    let handle = create.options(Options::new().provoke("failed-export")).await.unwrap();
    let error = handle.wait().await.unwrap_err();
    assert_eq!(ErrorCode::of(&error), Some(ErrorCode::ExportFailed));
    assert_eq!(handle.status().unwrap().state, Some(ExportState::Failed));
}

#[tokio::test]
async fn each_item_of_a_batch_has_its_own_result() {
    let sandbox = sandbox();
    let items = [(1, "usd"), (2, "eur"), (3, "xxx")];
    let batch = PaymentBatch::new(items.map(|(amount, code)| PaymentBatchItem::new(amount, code)));
    let create = test_mode_client(&sandbox).payments().create_batch(batch);
    let batch = create.options(Options::new().provoke("flaky-batch")).await.unwrap();

    assert_eq!(batch.items[2].outcome(), Outcome::NotApplied);
    let results = batch.into_iter().map(|item| item.result.map(|payment| payment.amount));
    let results: Vec<_> = results.map(|result| result.map_err(|e| ErrorCode::of(&e))).collect();
    assert_eq!(results, [Ok(1), Ok(2), Err(Some(ErrorCode::PaymentDeclined))]);
    assert_eq!(sandbox.ledger().unwrap().payments.len(), 2);
}
