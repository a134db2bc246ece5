use heck::ToTitleCase;

pub fn heading(text: &str) -> String {
    text.to_title_case()
}
