//! Values that nothing on the server has yet.

fn hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the operating system gives random bytes");
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A short name, by which people can tell what the audit made.
pub fn mark() -> String {
    format!("audit{}", hex::<5>())
}

/// A UUID of version 4.
pub fn uuid() -> String {
    format!(
        "{}-{}-4{}-8{}-{}",
        hex::<4>(),
        hex::<2>(),
        &hex::<2>()[1..],
        &hex::<2>()[1..],
        hex::<6>()
    )
}

/// An idempotency key of at most this many characters.
pub fn key(max_length: Option<u32>) -> String {
    match max_length {
        Some(most @ ..36) => hex::<18>()[..most as usize].to_owned(),
        _ => uuid(),
    }
}
