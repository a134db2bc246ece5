//! Finds what a misspelt word was meant to be.

/// "did you mean `x`?", with up to three candidates, or `otherwise` when none resembles `word`.
pub(crate) fn did_you_mean<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    otherwise: &str,
) -> String {
    let word = word.to_lowercase();
    let mut scored: Vec<_> = candidates
        .into_iter()
        .map(|candidate| (likeness(&word, &candidate.to_lowercase()), candidate))
        .filter(|(score, _)| *score >= 0.6)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    scored.dedup_by_key(|(_, candidate)| *candidate);
    let close: Vec<_> = scored.into_iter().take(3).map(|(_, candidate)| candidate).collect();
    if close.is_empty() {
        otherwise.into()
    } else {
        format!("did you mean `{}`?", close.join("` or `"))
    }
}

fn likeness(word: &str, candidate: &str) -> f64 {
    let spelling = strsim::normalized_damerau_levenshtein(word, candidate);
    let abbreviates = word.len() > 2 && candidate.contains(word);
    if abbreviates { spelling.max(0.6) } else { spelling }
}
