mod catalogue;
mod files;
mod reports;
