//! The objects of one book, as they were at one position.

use rusqlite::{Connection, Result, Row};
use serde_json::{Value, json};
use surefoot_sandbox::server::{Context, Queries, json_in};

use crate::plan::Address;

pub const TABLES: &str = include_str!("objects.sql");

/// The objects at a place and a position whose members equal the filters.
macro_rules! listed {
    ($before:literal, $after:literal) => {
        concat!(
            $before,
            " FROM objects WHERE book = ?1 AND place = ?2 AND id != ''
              AND since <= ?3 AND (until IS NULL OR until > ?3) AND NOT EXISTS
              (SELECT 1 FROM json_each(?4) AS wanted
               WHERE objects.value ->> wanted.fullkey IS NOT wanted.atom) ",
            $after
        )
    };
}

#[derive(Clone, Copy)]
pub struct Objects<'a> {
    db: &'a Connection,
    book: i64,
    pub position: i64,
}

pub struct Object {
    pub id: String,
    pub number: i64,
    pub value: Value,
}

pub enum Lookup {
    Found(Object),
    /// It has been deleted, or is too new for this position.
    Gone,
    Unknown,
}

/// What a listing shows of a collection.
pub struct Selection {
    pub place: String,
    /// An object of the members that must match.
    pub filters: Value,
    /// 1 for the oldest first, and -1 for the newest.
    pub order: i64,
}

/// A version of an object, as an entry of a feed.
pub struct Change {
    pub version: i64,
    pub collection: usize,
    pub position: i64,
    pub value: Value,
}

fn object(row: &Row) -> Result<Object> {
    Ok(Object { id: row.get(0)?, number: row.get(1)?, value: json_in(row, 2)? })
}

impl<'a> Objects<'a> {
    pub fn of(context: &Context<'a>) -> Self {
        Self { db: context.db, book: context.book, position: context.position }
    }

    pub fn find(self, address: &Address) -> Result<Lookup> {
        let sql = "SELECT id, number, value FROM objects WHERE book = ?1 AND place = ?2 AND id = ?3
                   AND since <= ?4 AND (until IS NULL OR until > ?4)";
        let key = (self.book, &address.place, &address.id, self.position);
        Ok(match self.db.find(sql, key, object)? {
            Some(object) => Lookup::Found(object),
            None if self.number_of(address)?.is_some() => Lookup::Gone,
            None => Lookup::Unknown,
        })
    }

    /// An object's order in listings, which it keeps after it has been deleted.
    pub fn number_of(self, Address { place, id }: &Address) -> Result<Option<i64>> {
        let sql = "SELECT number FROM objects WHERE book = ? AND place = ? AND id = ?
                   ORDER BY version DESC";
        self.db.find(sql, (self.book, place, id), |row| row.get(0))
    }

    /// A number that no object has yet, in any book.
    pub fn next_number(self) -> Result<i64> {
        Ok(self.db.number("SELECT max(version) FROM objects", [])? + 1)
    }

    /// Stores a new version of an object.
    pub fn save(
        self,
        collection: usize,
        address: &Address,
        number: i64,
        value: &Value,
    ) -> Result<()> {
        self.end(address)?;
        let Address { place, id } = address;
        let row =
            (self.book, collection as i64, place, id, number, self.position, value.to_string());
        self.db.run("INSERT INTO objects VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL, ?)", row).map(drop)
    }

    fn end(self, Address { place, id }: &Address) -> Result<()> {
        let sql = "UPDATE objects SET until = ?4
                   WHERE book = ?1 AND place = ?2 AND id = ?3 AND until IS NULL";
        self.db.run(sql, (self.book, place, id, self.position)).map(drop)
    }

    pub fn delete(self, address: &Address) -> Result<()> {
        let sql = "DELETE FROM uploads WHERE book = ? AND place = ? AND id = ?";
        self.db.run(sql, (self.book, &address.place, &address.id))?;
        self.end(address)
    }

    /// Whether a place has yet to be given its first objects, which the caller must then do.
    pub fn needs_stock(self, place: &str) -> Result<bool> {
        Ok(self.db.run("INSERT OR IGNORE INTO stocked VALUES (?, ?)", (self.book, place))? == 1)
    }

    pub fn count(self, selection: &Selection) -> Result<u64> {
        self.count_before(selection, i64::MAX)
    }

    /// How many come before a rank, which is a number times the order.
    pub fn count_before(
        self,
        Selection { place, filters, order }: &Selection,
        rank: i64,
    ) -> Result<u64> {
        let sql = listed!("SELECT count(*)", "AND number * ?5 < ?6");
        let key = (self.book, place, self.position, filters.to_string(), order, rank);
        self.db.number(sql, key).map(i64::unsigned_abs)
    }

    pub fn list(self, selection: &Selection, offset: u64, limit: u64) -> Result<Vec<Object>> {
        let Selection { place, filters, order } = selection;
        let sql = match order {
            1 => listed!("SELECT id, number, value", "ORDER BY number LIMIT ?5 OFFSET ?6"),
            _ => listed!("SELECT id, number, value", "ORDER BY number DESC LIMIT ?5 OFFSET ?6"),
        };
        let [limit, offset] = [limit, offset].map(|it| i64::try_from(it).unwrap_or(i64::MAX));
        self.db.all(
            sql,
            (self.book, place, self.position, filters.to_string(), limit, offset),
            object,
        )
    }

    /// The writes to some collections after a version, oldest first.
    pub fn changes(self, collections: &[usize], after: i64, limit: usize) -> Result<Vec<Change>> {
        let sql = "SELECT version, collection, since, objects.value FROM objects NOT INDEXED
                   WHERE version > ?1 AND book = ?2 AND since BETWEEN 1 AND ?3
                   AND collection IN (SELECT atom FROM json_each(?4)) ORDER BY version LIMIT ?5";
        let key = (after, self.book, self.position, json!(collections).to_string(), limit as i64);
        self.db.all(sql, key, |row| {
            let (version, collection, position): (i64, i64, i64) = row.try_into()?;
            Ok(Change {
                version,
                collection: collection as usize,
                position,
                value: json_in(row, 3)?,
            })
        })
    }

    /// The last write that this position includes.
    pub fn last_version(self) -> Result<i64> {
        let sql = "SELECT max(version) FROM objects WHERE book = ? AND since BETWEEN 1 AND ?";
        self.db.number(sql, (self.book, self.position))
    }

    pub fn keep_upload(self, Address { place, id }: &Address, bytes: &[u8]) -> Result<()> {
        let row = (self.book, place, id, bytes);
        self.db.run("REPLACE INTO uploads VALUES (?, ?, ?, ?)", row).map(drop)
    }

    pub fn upload(self, Address { place, id }: &Address) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT bytes FROM uploads WHERE book = ? AND place = ? AND id = ?";
        self.db.find(sql, (self.book, place, id), |row| row.get(0))
    }
}
