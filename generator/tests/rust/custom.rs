use crate::resources::pets::Pets;
use crate::{Error, types};

pub const HAND_WRITTEN: bool = true;

impl Pets<'_> {
    pub async fn rename(&self, id: i64, name: &str) -> Result<Option<types::Pet>, Error> {
        self.update(id).body(types::Update::new().name(name)).await
    }
}
