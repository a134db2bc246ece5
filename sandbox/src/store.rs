//! The transactional store: one SQLite database, and a folder for the bytes of files.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;
use std::{fs, io};

use rusqlite::{CachedStatement, Connection, ErrorCode, OptionalExtension, Params, Row};
use tempfile::{NamedTempFile, TempDir};

use crate::shared::{Region, lock};
use crate::{Error, signing};

const FORMAT_VERSION: i32 = 1;
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"SFsb");
const BLOB_PREFIX: &str = "file_";

pub struct Store {
    connection: Mutex<Connection>,
    folder: PathBuf,
    _temporary: Option<TempDir>,
}

impl Store {
    pub fn open(path: Option<&Path>) -> Result<Self, Error> {
        let connection = open_database(path, APPLICATION_ID, |db| {
            db.execute_batch(include_str!("store/schema.sql"))?;
            db.execute("INSERT INTO sandbox (secret) VALUES (?)", [signing::random::<32>()])?;
            db.execute("INSERT INTO regions (name) VALUES (?), (?)", crate::REGIONS).map(drop)
        })?;
        let (folder, temporary) = match path {
            Some(path) => (beside(path, "-files"), None),
            None => TempDir::with_prefix("surefoot-sandbox-")
                .map(|folder| (folder.path().to_owned(), Some(folder)))?,
        };
        fs::create_dir_all(&folder)
            .map_err(|error| Error::Data { path: folder.clone(), reason: error.to_string() })?;
        let store = Self { connection: Mutex::new(connection), folder, _temporary: temporary };
        store.transact(|db| store.recover(db))?;
        Ok(store)
    }

    /// Clears up after a process that was killed.
    fn recover(&self, db: &Connection) -> Result<(), Error> {
        // A write completes its record in its own transaction, and no other process has the file.
        // So a record that is still in progress proves that its write never happened.
        db.run("UPDATE records SET state = 'abandoned' WHERE state = 'in_progress'", [])?;
        for entry in fs::read_dir(&self.folder)? {
            let name = entry?.file_name();
            let Some(id) = name.to_str().filter(|id| id.starts_with(BLOB_PREFIX)) else { continue };
            if db.find("SELECT 1 FROM files WHERE id = ?", [id], |_| Ok(()))?.is_none() {
                fs::remove_file(self.blob(id))?;
            }
        }
        Ok(())
    }

    /// Commits if `act` succeeds. With a data file, the commit is on disk when this returns.
    pub fn transact<T, E: From<rusqlite::Error>>(
        &self,
        act: impl FnOnce(&Connection) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut connection = lock(&self.connection);
        let transaction = connection.transaction()?;
        let value = act(&transaction)?;
        transaction.commit()?;
        Ok(value)
    }

    /// The same from an async task. Tokio moves this thread's other tasks elsewhere meanwhile.
    pub fn transact_in_task<T, E: From<rusqlite::Error>>(
        &self,
        act: impl FnOnce(&Connection) -> Result<T, E>,
    ) -> Result<T, E> {
        tokio::task::block_in_place(|| self.transact(act))
    }

    pub fn blob(&self, id: &str) -> PathBuf {
        self.folder.join(id)
    }

    /// A file that disappears unless it is kept.
    pub fn temp_blob(&self) -> io::Result<NamedTempFile> {
        NamedTempFile::with_prefix_in(BLOB_PREFIX, &self.folder)
    }
}

/// Statements that are prepared once.
pub trait Queries {
    /// The statement for this SQL.
    fn statement(&self, sql: &str) -> rusqlite::Result<CachedStatement<'_>>;

    /// Changes rows, and says how many.
    fn run(&self, sql: &str, params: impl Params) -> rusqlite::Result<usize> {
        self.statement(sql)?.execute(params)
    }

    /// The first row, if there is one.
    fn find<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Option<T>> {
        self.statement(sql)?.query_row(params, read).optional()
    }

    /// Every row.
    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>> {
        self.statement(sql)?.query_map(params, read)?.collect()
    }

    /// The first column of the first row, or zero if there is none.
    fn number(&self, sql: &str, params: impl Params) -> rusqlite::Result<i64> {
        Ok(self.find(sql, params, |row| row.get::<_, Option<i64>>(0))?.flatten().unwrap_or(0))
    }
}

impl Queries for Connection {
    fn statement(&self, sql: &str) -> rusqlite::Result<CachedStatement<'_>> {
        self.prepare_cached(sql)
    }
}

/// Reads a column that holds JSON.
pub fn json_in<T: serde::de::DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<_, String>(column)?).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, error.into())
    })
}

/// The position of a region's latest write.
pub fn head(db: &Connection, region: Region) -> rusqlite::Result<i64> {
    db.number("SELECT head FROM regions WHERE name = ?", [region.name()])
}

/// Takes the position for a new write.
pub fn advance(db: &Connection, region: Region) -> rusqlite::Result<i64> {
    db.run("UPDATE regions SET head = head + 1 WHERE name = ?", [region.name()])?;
    head(db, region)
}

pub fn period(db: &Connection) -> rusqlite::Result<i64> {
    db.number("SELECT period FROM sandbox", [])
}

/// The id of a book, which is one tenant's data in one region and mode. Its first use creates it.
pub fn book(db: &Connection, region: Region, tenant: &str, test: bool) -> rusqlite::Result<i64> {
    let owner = (region.name(), tenant, test);
    match db.number("SELECT book FROM books WHERE region = ? AND tenant = ? AND test = ?", owner)? {
        0 => db
            .run("INSERT INTO books (region, tenant, test) VALUES (?, ?, ?)", owner)
            .map(|_| db.last_insert_rowid()),
        book => Ok(book),
    }
}

pub fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Opens a database for this process alone, and changes nothing in a file that is not ours.
pub fn open_database(
    path: Option<&Path>,
    application_id: i32,
    create: impl FnOnce(&Connection) -> rusqlite::Result<()>,
) -> Result<Connection, Error> {
    const FOREIGN: &str = "it is not a sandbox's data file; name a new file";
    let refuse =
        |reason: String| Error::Data { path: path.unwrap_or(Path::new("")).into(), reason };
    let explain = |error: rusqlite::Error| match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy) => refuse("another sandbox is using it".into()),
        Some(ErrorCode::NotADatabase) => refuse(FOREIGN.into()),
        _ => refuse(error.to_string()),
    };
    // To SQLite, the empty name is a private database that spills to disk only when it grows.
    let name = path.map(create_private).transpose().map_err(|error| refuse(error.to_string()))?;
    let mut db = Connection::open(name.unwrap_or_default()).map_err(explain)?;
    db.set_prepared_statement_cache_capacity(64);
    db.busy_timeout(Duration::from_millis(500)).map_err(explain)?;
    db.execute_batch("PRAGMA locking_mode = EXCLUSIVE").map_err(explain)?;
    let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                 FROM pragma_application_id, pragma_user_version";
    let found: (i32, i32, i64) = db.query_row(sql, [], |row| row.try_into()).map_err(explain)?;
    let is_new = match found {
        (0, 0, 0) => true,
        (id, ..) if id != application_id => return Err(refuse(FOREIGN.into())),
        (_, FORMAT_VERSION, _) => false,
        (_, version, _) => {
            return Err(refuse(format!(
                "it has format {version}, and this sandbox reads format {FORMAT_VERSION}; \
                 upgrade Surefoot or name a new file"
            )));
        }
    };
    let prepare = || {
        db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")?;
        let setup = db.transaction_with_behavior(rusqlite::TransactionBehavior::Exclusive)?;
        if is_new {
            create(&setup)?;
            setup.pragma_update(None, "application_id", application_id)?;
            setup.pragma_update(None, "user_version", FORMAT_VERSION)?;
        }
        setup.commit()
    };
    prepare().map_err(explain)?;
    Ok(db)
}

/// The file holds the key to every credential. An absolute name has no special meaning to SQLite.
fn create_private(path: &Path) -> io::Result<PathBuf> {
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // Only a new file is opened here: closing any handle would drop this process's SQLite locks.
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => std::path::absolute(path),
    }
}
