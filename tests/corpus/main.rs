//! Tests of corpus parsing, through the library's public API.

mod annotation_tools;
mod archives;
mod columns;
mod delimited;
mod exports;
mod formats;
mod labels;
mod limits;
mod properties;
mod published;
mod support;
mod workbooks;
mod writers;
