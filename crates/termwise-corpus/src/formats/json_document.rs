//! Locates the records in a JSON document.

use std::borrow::Cow;

use hashbrown::HashSet;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::json_records::{read_records, repair_json};
use super::lines::{LineCounter, NumberedText};
use super::splits::Splits;
use crate::error::quote_names;
use crate::schema_inference::is_text_name;
use crate::table::Table;
use crate::{CorpusError, Format, ResourceTracker};

/// The maximum number of nested objects that are searched for the list of records.
const MAX_WRAPPER_DEPTH: usize = 3;

pub fn read_table(text: &str, tracker: &ResourceTracker) -> Result<Table, CorpusError> {
    match read_document(text, tracker) {
        Err(CorpusError::Malformed(_)) if let Cow::Owned(repaired_json) = repair_json(text) => {
            read_document(&repaired_json, tracker)
        }
        result => result,
    }
}

fn read_document(text: &str, tracker: &ResourceTracker) -> Result<Table, CorpusError> {
    // The parser stores a slice for each record, and `[0,0,…]` has a record every two bytes.
    tracker.add_table_bytes(memchr::memchr_iter(b',', text.as_bytes()).count() * 8)?;
    read_fragment(text, text, tracker)
}

/// Reads `fragment`, which is either all of `text` or one of its splits.
fn read_fragment(
    text: &str,
    fragment: &str,
    tracker: &ResourceTracker,
) -> Result<Table, CorpusError> {
    let make_parse_error =
        |cause| CorpusError::malformed(format!("the file is not valid JSON: {cause}"));
    if fragment.trim_start().starts_with('[') {
        return read_borrowed_records(
            text,
            &serde_json::from_str::<Vec<_>>(fragment).map_err(make_parse_error)?,
            tracker,
        );
    }
    let values = serde_json::Deserializer::from_str(fragment).into_iter();
    let values: Vec<&RawValue> = values.collect::<Result<_, _>>().map_err(make_parse_error)?;
    let [root_value] = values[..] else {
        return read_borrowed_records(text, &values, tracker);
    };
    let object: RawObject = serde_json::from_str(root_value.get()).map_err(make_parse_error)?;
    // Lists of plain strings under `train` and `test` could equally be two classes.
    let contains_rows = |value: &RawValue| {
        is_object(value)
            || parse_array(value).is_some_and(|list| {
                list.first()
                    .is_some_and(|first_item| first_item.get().starts_with(['[', '{']))
            })
    };
    let (names, fragments): (Vec<_>, Vec<_>) = object
        .0
        .iter()
        .filter(|member| contains_rows(member.value))
        .map(|member| (member.name.clone(), member.value))
        .unzip();
    if let Some(splits) = Splits::from_names(&names).filter(|_| fragment.len() == text.len()) {
        splits.read_tables(|index| read_fragment(text, fragments[index].get(), tracker))
    } else if let Some(records) = object.find_wrapped_records()? {
        read_borrowed_records(text, &records, tracker)
    } else if let Some(rows) = object.extract_header_and_rows() {
        read_synthesized_records(rows.into_iter().map(|row| row.get().to_owned()), tracker)
    } else if let Some(columns) = object.extract_columns() {
        read_named_lists(&columns, tracker)
    } else if let Some(records) = object.extract_keyed_records() {
        read_borrowed_records(text, &records, tracker)
    } else {
        read_borrowed_records(text, &values, tracker)
    }
}

/// Numbers the records by line if each starts on a different line, and sequentially otherwise.
fn read_borrowed_records(
    text: &str,
    records: &[&RawValue],
    tracker: &ResourceTracker,
) -> Result<Table, CorpusError> {
    let mut line_counter = LineCounter::new(text, 1);
    let mut numbered_records: Vec<_> = records
        .iter()
        .map(|record| NumberedText {
            line_number: line_counter.advance_to_slice(record.get()),
            text: record.get(),
        })
        .collect();
    if numbered_records
        .windows(2)
        .any(|pair| pair[0].line_number == pair[1].line_number)
    {
        (1..)
            .zip(&mut numbered_records)
            .for_each(|(number, record)| record.line_number = number);
    }
    read_records(&numbered_records, Format::Json, tracker)
}

/// Reads records that were assembled from separate values of the document.
fn read_synthesized_records(
    records: impl Iterator<Item = String>,
    tracker: &ResourceTracker,
) -> Result<Table, CorpusError> {
    let tracked_records =
        records.map(|record| tracker.add_table_bytes(record.len()).map(|()| record));
    let records: Vec<_> = tracked_records.collect::<Result<_, _>>()?;
    let numbered_records: Vec<_> = (1..)
        .zip(&records)
        .map(|(line_number, text)| NumberedText { line_number, text })
        .collect();
    read_records(&numbered_records, Format::Json, tracker)
}

/// Reads `lists` either as the columns of a table, or as one list of texts for each label.
fn read_named_lists(lists: &[NamedList], tracker: &ResourceTracker) -> Result<Table, CorpusError> {
    let row_count = lists[0].items.len();
    let contains_texts = |cells: &[&RawValue]| {
        let texts: HashSet<_> = cells
            .iter()
            .map(|cell| cell.get())
            .filter(|cell| cell.starts_with('"'))
            .collect();
        texts.len() * 4 > cells.len() * 3
    };
    let mismatched_list = lists.iter().find(|list| list.items.len() != row_count);
    let has_text_column = lists.iter().any(|list| list.name == "text");
    let is_table = mismatched_list.is_none()
        && (has_text_column || lists.iter().any(|list| !contains_texts(&list.items)));
    let json_names: Vec<_> = lists
        .iter()
        .map(|list| Value::from(list.name.as_str()))
        .collect();
    if is_table {
        let build_record = |row: usize| {
            let members: Vec<_> = json_names
                .iter()
                .zip(lists)
                .map(|(name, list)| format!("{name}:{}", list.items[row]))
                .collect();
            format!("{{{}}}", members.join(","))
        };
        return read_synthesized_records((0..row_count).map(build_record), tracker);
    }
    if has_text_column && let Some(list) = mismatched_list {
        return Err(CorpusError::malformed(format!(
            "the JSON object's lists have different lengths ({row_count} and {}); expected one \
             item for each row in every list",
            list.items.len()
        )));
    }
    let records = json_names.iter().zip(lists).flat_map(|(label, list)| {
        list.items
            .iter()
            .map(move |text| format!(r#"{{"text":{text},"label":{label}}}"#))
    });
    read_synthesized_records(records, tracker)
}

/// An object's members in document order, with unparsed values.
struct RawObject<'t>(Vec<RawMember<'t>>);

struct RawMember<'t> {
    name: String,
    value: &'t RawValue,
}

struct NamedList<'t> {
    name: String,
    items: Vec<&'t RawValue>,
}

impl NamedList<'_> {
    fn first_item_starts_with(&self, bracket: char) -> bool {
        self.items
            .first()
            .is_some_and(|item| item.get().starts_with(bracket))
    }
}

fn parse_array(value: &RawValue) -> Option<Vec<&RawValue>> {
    serde_json::from_str(value.get()).ok()
}

fn is_object(value: &RawValue) -> bool {
    value.get().starts_with('{')
}

impl<'t> RawObject<'t> {
    /// Finds the records of an API response, such as `{"count": 2, "tickets": [{…}, {…}]}`.
    fn find_wrapped_records(&self) -> Result<Option<Vec<&'t RawValue>>, CorpusError> {
        let mut lists = self.find_record_lists(MAX_WRAPPER_DEPTH);
        // Exports include auxiliary lists without texts, such as users or synonyms.
        let has_texts = |list: &NamedList| {
            serde_json::from_str(list.items[0].get())
                .is_ok_and(|record: RawObject| record.has_text())
        };
        if lists.iter().any(has_texts) {
            lists.retain(has_texts);
        }
        if lists.len() > 1 {
            return Err(CorpusError::Unsupported(format!(
                "the JSON object contains several lists of records ({}); save the list of \
                 training rows as a separate file",
                quote_names(lists.iter().map(|list| &list.name))
            )));
        }
        Ok(lists.pop().map(|list| list.items))
    }

    /// Returns the members that are lists of records. If there are none, searches nested objects
    /// up to `remaining_depth` levels deep.
    fn find_record_lists(&self, remaining_depth: usize) -> Vec<NamedList<'t>> {
        let lists: Vec<_> = self
            .0
            .iter()
            .filter_map(|member| {
                let items = parse_array(member.value)?;
                Some(NamedList {
                    name: member.name.clone(),
                    items,
                })
            })
            .collect();
        // If every member is a list of arrays, the members are splits and not columns.
        let are_splits = lists.len() == self.0.len()
            && lists.iter().all(|list| list.first_item_starts_with('['));
        let mut record_lists: Vec<_> = lists
            .into_iter()
            .filter(|list| are_splits || list.first_item_starts_with('{'))
            .collect();
        if record_lists.is_empty() && remaining_depth > 0 && !self.has_text() {
            let wrappers = self
                .0
                .iter()
                .filter_map(|member| serde_json::from_str::<RawObject>(member.value.get()).ok());
            record_lists = wrappers
                .filter(|wrapper| !wrapper.has_text())
                .flat_map(|wrapper| wrapper.find_record_lists(remaining_depth - 1))
                .collect();
        }
        record_lists
    }

    fn has_text(&self) -> bool {
        self.0
            .iter()
            .any(|member| member.value.get().starts_with('"') && is_text_name(&member.name))
    }

    /// Reads pandas' `split` orientation: `{"columns": […], "data": [[…], […]]}`.
    fn extract_header_and_rows(&self) -> Option<Vec<&'t RawValue>> {
        let get_member = |name| {
            let member = self.0.iter().find(|member| member.name == name)?;
            Some(member.value)
        };
        Some(
            [
                vec![get_member("columns")?],
                parse_array(get_member("data")?)?,
            ]
            .concat(),
        )
    }

    /// Reads members that are all arrays, or pandas' `columns` orientation:
    /// `{"text": {"0": …, "1": …}, …}`.
    fn extract_columns(&self) -> Option<Vec<NamedList<'t>>> {
        let parse_cells = |value: &'t RawValue| match serde_json::from_str(value.get()) {
            Ok(RawObject(cells)) if cells.iter().all(|cell| cell.name.parse::<u64>().is_ok()) => {
                Some(cells.into_iter().map(|cell| cell.value).collect())
            }
            _ => parse_array(value),
        };
        let columns = self.0.iter().map(|member| {
            let items = parse_cells(member.value)?;
            Some(NamedList {
                name: member.name.clone(),
                items,
            })
        });
        columns
            .collect::<Option<Vec<_>>>()
            .filter(|columns| columns.len() > 1)
    }

    /// Reads records that are keyed by ID: `{"17": {…}, "18": {…}}`.
    fn extract_keyed_records(&self) -> Option<Vec<&'t RawValue>> {
        let records = self.0.iter().map(|member| member.value);
        (self.0.len() > 2 && records.clone().all(is_object)).then(|| records.collect())
    }
}

impl<'t> Deserialize<'t> for RawObject<'t> {
    fn deserialize<D: Deserializer<'t>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(RawObject(Vec::new()))
    }
}

impl<'t> Visitor<'t> for RawObject<'t> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'t>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, value)) = map.next_entry()? {
            self.0.push(RawMember { name, value });
        }
        Ok(self)
    }
}
