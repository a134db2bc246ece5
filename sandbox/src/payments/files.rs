use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::TempPath;

use super::{ById, Content, Context, Handled};
use crate::problem::Problem;
use crate::signing::random_id;
use crate::store::{Queries, Store, json_in};

#[derive(Clone, Serialize, Deserialize)]
pub struct StoredFile {
    #[serde(default)]
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub purpose: Option<String>,
    pub size: u64,
    pub sha256: String,
}

impl StoredFile {
    /// Gives a temporary file its id. If the transaction then fails, the next start removes the bytes.
    pub fn keep(
        mut self,
        store: &Store,
        db: &Connection,
        book: i64,
        temp: TempPath,
    ) -> Result<Self, Problem> {
        self.id = random_id("file");
        db.run("INSERT INTO files VALUES (?, ?, ?)", (&self.id, book, json!(self).to_string()))?;
        temp.persist(store.blob(&self.id)).map_err(Problem::internal)?;
        Ok(self)
    }
}

#[derive(Deserialize)]
pub struct Upload {
    file: StoredFile,
    name: Option<String>,
    purpose: Option<String>,
}

pub(super) fn upload(
    context: &mut Context,
    Upload { file, name, purpose }: Upload,
    bytes: Option<TempPath>,
) -> Handled {
    let temp = bytes.ok_or_else(|| Problem::invalid("/file", "is required"))?;
    context.count_write();
    let file = StoredFile { name: name.or(file.name), purpose, ..file };
    Ok(Content::Json(json!(file.keep(&context.shared.store, context.db, context.book, temp)?)))
}

fn find(context: &Context, id: &str) -> Result<StoredFile, Problem> {
    let sql = "SELECT description FROM files WHERE id = ? AND book = ?";
    let found = context.db.find(sql, (id, context.book), |row| json_in(row, 0))?;
    found.ok_or_else(|| Problem::not_found("file"))
}

pub(super) fn download(context: &mut Context, ById { id }: ById) -> Handled {
    context.position = context.head()?;
    let StoredFile { id, size, sha256, .. } = find(context, &id)?;
    context.count_returned();
    Ok(Content::File { file: std::fs::File::open(context.shared.store.blob(&id))?, size, sha256 })
}

pub(super) fn delete(context: &mut Context, ById { id }: ById) -> Handled {
    let StoredFile { id, .. } = find(context, &id)?;
    context.count_write();
    context.db.run("DELETE FROM files WHERE id = ?", [&id])?;
    context.after_commit.push(Box::new(move |shared| {
        // Bytes that stay behind are removed at the next start.
        let _ = std::fs::remove_file(shared.store.blob(&id));
    }));
    Ok(Content::Empty)
}
