use surefoot_rules::DeclaredKey::{Body, Header, Nowhere};
use surefoot_rules::KeyRequest;
use surefoot_rules::Keying::{DeclaredHeader, Honoured, Unkeyed, UsualHeader};

#[test]
fn only_the_contracts_default_for_a_write_without_a_document_is_evidence_of_a_key() {
    for (wanted, by_contract, declared, expected) in [
        (false, true, Header, Honoured),
        (true, true, Body { is_filled: false }, Honoured),
        (false, true, Body { is_filled: true }, Honoured),
        (false, true, Body { is_filled: false }, Unkeyed),
        (false, true, Nowhere, Unkeyed),
        (true, true, Nowhere, UsualHeader),
        (true, false, Header, DeclaredHeader),
        (true, false, Body { is_filled: true }, UsualHeader),
    ] {
        let request = KeyRequest { wanted, by_contract, declared };
        assert_eq!(request.keying(), expected, "{request:?}");
    }
}
