use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::TempPath;

use super::{Books, ById, Content, Handled};
use crate::problem::Problem;
use crate::seal::random_id;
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
    /// Gives a draft its id. If the transaction then fails, the next start removes the bytes.
    pub fn keep(
        mut self,
        store: &Store,
        db: &Connection,
        book: i64,
        draft: TempPath,
    ) -> Result<Self, Problem> {
        self.id = random_id("file");
        db.run("INSERT INTO files VALUES (?, ?, ?)", (&self.id, book, json!(self).to_string()))?;
        draft.persist(store.blob(&self.id)).map_err(Problem::internal)?;
        Ok(self)
    }
}

#[derive(Deserialize)]
pub struct Upload {
    file: StoredFile,
    name: Option<String>,
    purpose: Option<String>,
}

pub(super) fn upload(books: &mut Books, Upload { file, name, purpose }: Upload) -> Handled {
    let draft = books.upload.take().ok_or_else(|| Problem::invalid("/file", "is required"))?;
    books.count_write();
    let file = StoredFile { name: name.or(file.name), purpose, ..file };
    Ok(Content::Json(json!(file.keep(books.store(), books.db, books.book, draft)?)))
}

fn find(books: &Books, id: &str) -> Result<StoredFile, Problem> {
    let sql = "SELECT description FROM files WHERE id = ? AND book = ?";
    let found = books.db.find(sql, (id, books.book), |row| json_in(row, 0))?;
    found.ok_or_else(|| Problem::not_found("file"))
}

pub(super) fn download(books: &mut Books, ById { id }: ById) -> Handled {
    books.position = books.head()?;
    let StoredFile { id, size, sha256, .. } = find(books, &id)?;
    books.count_returned();
    Ok(Content::File { file: std::fs::File::open(books.store().blob(&id))?, size, sha256 })
}

pub(super) fn delete(books: &mut Books, ById { id }: ById) -> Handled {
    let StoredFile { id, .. } = find(books, &id)?;
    books.count_write();
    books.db.run("DELETE FROM files WHERE id = ?", [&id])?;
    books.afterwards.push(Box::new(move |shared| {
        // Bytes that stay behind are removed at the next start.
        let _ = std::fs::remove_file(shared.store.blob(&id));
    }));
    Ok(Content::Empty)
}
