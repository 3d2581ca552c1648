//! Writes Parquet, either by copying the columns of a Parquet input or by encoding cells or JSON
//! records.

mod append_columns;
mod columns;
mod metadata;
mod rows;
mod schema_inference;
mod shredding;

pub use append_columns::ColumnAppender;
pub use rows::ParquetRowWriter;
pub use schema_inference::ColumnType;

const INPUT_CHANGED_MESSAGE: &str = "the input file changed while it was being read";
