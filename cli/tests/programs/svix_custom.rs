use crate::SvixError;
use crate::resources::application::Application;

pub fn shout(text: &str) -> String {
    text.to_uppercase()
}

impl Application<'_> {
    pub async fn names(&self) -> Result<Vec<String>, SvixError> {
        let (mut names, mut all) = (Vec::new(), self.list().items());
        while let Some(application) = all.try_next().await? {
            names.push(application.name);
        }
        Ok(names)
    }
}
