//! Flattens a nested record into cells. `{"a": {"b": 1}, "c": [{"d": 2}, {"d": 3}]}` yields 1 in
//! the column `a.b` and the list 2, 3 in the column `c.d`.

use std::collections::BTreeMap;
use std::fmt::Write;

use hashbrown::HashMap;
use serde::Deserialize;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::annotation_exports::label_studio;
use crate::table::{LIST_MARKER, RowBlock, Table, check_column_count, encode_list_cell};
use crate::{CorpusError, Format};

/// Bounds the memory for nested column names, each of which repeats the names of its ancestors.
const MAX_PATH_BYTES: usize = 1024;

#[derive(Default)]
pub struct Flattener {
    pub block: RowBlock,
    columns: ColumnIndex,
    /// The dotted path of the current value, which is its column name.
    path: String,
    /// The values found so far in the current list.
    items: Vec<ListItem>,
}

struct ListItem {
    column: usize,
    text: String,
}

/// Assigns indices to column names in order of first occurrence.
#[derive(Default)]
pub struct ColumnIndex {
    pub names: Vec<String>,
    indices: HashMap<String, usize>,
}

impl ColumnIndex {
    pub fn get_or_insert_index(&mut self, name: &str) -> usize {
        *self.indices.entry_ref(name).or_insert_with(|| {
            self.names.push(name.to_owned());
            self.names.len() - 1
        })
    }

    /// Adds `names`, and rewrites the column indices in `blocks` from positions in `names` to the
    /// indices assigned here.
    fn remap_blocks(
        &mut self,
        names: &[String],
        blocks: &mut [RowBlock],
    ) -> Result<(), CorpusError> {
        let indices: Vec<_> = names
            .iter()
            .map(|name| self.get_or_insert_index(name))
            .collect();
        check_column_count(self.names.len())?;
        blocks
            .iter_mut()
            .for_each(|block| block.remap_columns(&indices));
        Ok(())
    }

    /// Remaps `table`, one chunk of a stream, to the column names and indices accumulated from all
    /// chunks so far.
    pub fn align_table(&mut self, table: &mut Table) -> Result<(), CorpusError> {
        let unnamed_columns = table.column_names.len()..table.width();
        let mut names = table.column_names.clone();
        names.extend(unnamed_columns.map(|column| table.get_column_name(column)));
        self.remap_blocks(&names, &mut table.blocks)?;
        table.column_names.clone_from(&self.names);
        Ok(())
    }
}

/// Concatenates the rows of `flatteners`, which assigned their column indices independently.
pub fn merge_into_table(format: Format, flatteners: Vec<Flattener>) -> Result<Table, CorpusError> {
    let mut columns = ColumnIndex::default();
    let mut blocks = Vec::new();
    for flattener in flatteners {
        let block = blocks.push_mut(flattener.block);
        columns.remap_blocks(&flattener.columns.names, std::slice::from_mut(block))?;
    }
    // Array records have only positions as names, and their first row may be a header.
    if (1..)
        .zip(&columns.names)
        .all(|(number, name)| name.parse() == Ok(number))
    {
        columns.names.clear();
    }
    Ok(Table::new(format, columns.names, blocks))
}

impl Flattener {
    pub fn with_capacity(text_bytes: usize) -> Self {
        Self {
            block: RowBlock::with_capacity(text_bytes),
            ..Self::default()
        }
    }

    /// Replaces the cells of the block's current row with the values of `record`.
    pub fn add_record<'de, D: Deserializer<'de>>(&mut self, record: D) -> Result<(), D::Error> {
        self.block.clear_current_row();
        self.path.clear();
        self.items.clear();
        self.create_visitor(ValueContext::Record)
            .deserialize(record)
    }

    fn create_visitor(&mut self, context: ValueContext) -> ValueVisitor<'_> {
        ValueVisitor {
            flattener: self,
            context,
        }
    }

    fn add_cell(&mut self, context: ValueContext, cell: &str) {
        let column = self.columns.get_or_insert_index(&self.path);
        match context {
            ValueContext::Record | ValueContext::Member => self.block.push_cell(column, cell),
            ValueContext::Item | ValueContext::MemberOfItem => self.items.push(ListItem {
                column,
                text: cell.to_owned(),
            }),
        }
    }

    fn end_list(&mut self) {
        self.items.sort_by_key(|item| item.column);
        if let Some(turns) = self.extract_chat_turns() {
            for (role, content) in turns {
                let column = self
                    .columns
                    .get_or_insert_index(&format!("{}.{role}", self.path));
                self.block.push_cell(column, &content);
            }
            self.items.clear();
        }
        for items in self.items.chunk_by(|a, b| a.column == b.column) {
            let cell = encode_list_cell(items.iter().map(|item| &item.text));
            self.block.push_cell(items[0].column, &cell);
        }
        self.items.clear();
    }

    /// Returns the last message of each role if the current list is a chat transcript, such as
    /// `[{"role": "user", "content": …}, …]`.
    fn extract_chat_turns(&self) -> Option<BTreeMap<String, String>> {
        if !["messages", "conversations"].contains(&self.path.as_str()) {
            return None;
        }
        let collect_members = |names: [&str; 2]| -> Vec<String> {
            let is_requested = |column: usize| {
                let member = self.columns.names[column].split_once('.');
                member.is_some_and(|(_, member)| names.contains(&member))
            };
            let matching_items = self.items.iter().filter(|item| is_requested(item.column));
            matching_items.map(|item| item.text.clone()).collect()
        };
        let (roles, content) = (
            collect_members(["role", "from"]),
            collect_members(["content", "value"]),
        );
        let ends_with_assistant_turn = roles
            .last()
            .is_some_and(|last_role| ["assistant", "gpt", "model"].contains(&last_role.as_str()));
        (ends_with_assistant_turn && roles.len() == content.len())
            .then(|| roles.into_iter().zip(content).collect())
    }

    fn add_annotations(
        &mut self,
        annotations: &serde_json::Value,
    ) -> Result<(), serde_json::Error> {
        let Some(annotation_cells) = label_studio::resolve_annotations(annotations) else {
            return self
                .create_visitor(ValueContext::Member)
                .deserialize(annotations);
        };
        for (control_name, cell) in annotation_cells {
            let column = self
                .columns
                .get_or_insert_index(&format!("{}.{control_name}", self.path));
            self.block.push_cell(column, &cell);
        }
        Ok(())
    }
}

/// The position of a value within its record.
#[derive(Clone, Copy, PartialEq)]
enum ValueContext {
    /// The record itself.
    Record,
    /// An object member outside any list.
    Member,
    /// An element of a list.
    Item,
    /// An object member inside a list.
    MemberOfItem,
}

struct ValueVisitor<'f> {
    flattener: &'f mut Flattener,
    context: ValueContext,
}

impl<'de> DeserializeSeed<'de> for ValueVisitor<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.flattener.path.len() > MAX_PATH_BYTES {
            return IgnoredAny::deserialize(deserializer).map(drop);
        }
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for ValueVisitor<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<(), E> {
        self.flattener.add_cell(self.context, value);
        Ok(())
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        self.visit_str("")
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<(), E> {
        self.visit_str(&value.to_string())
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<(), E> {
        self.visit_str(&value.to_string())
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<(), E> {
        self.visit_str(&value.to_string())
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<(), E> {
        self.visit_str(&value.to_string())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Self { flattener, context } = self;
        let parent_path_length = flattener.path.len();
        let child_context = match context {
            ValueContext::Record | ValueContext::Member => ValueContext::Member,
            ValueContext::Item | ValueContext::MemberOfItem => ValueContext::MemberOfItem,
        };
        while map
            .next_key_seed(KeyVisitor(&mut flattener.path))?
            .is_some()
        {
            if context == ValueContext::Record
                && label_studio::ANNOTATION_KEYS.contains(&&*flattener.path)
            {
                flattener
                    .add_annotations(&map.next_value()?)
                    .map_err(Error::custom)?;
            } else {
                map.next_value_seed(flattener.create_visitor(child_context))?;
            }
            flattener.path.truncate(parent_path_length);
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let Self { flattener, context } = self;
        match context {
            ValueContext::Record => {
                for number in 1.. {
                    flattener.path.clear();
                    write!(flattener.path, "{number}").map_err(Error::custom)?;
                    if list
                        .next_element_seed(flattener.create_visitor(ValueContext::Member))?
                        .is_none()
                    {
                        break;
                    }
                }
            }
            ValueContext::Member => {
                let mut is_empty = true;
                while list
                    .next_element_seed(flattener.create_visitor(ValueContext::Item))?
                    .is_some()
                {
                    is_empty = false;
                }
                flattener.end_list();
                if is_empty {
                    flattener.add_cell(context, LIST_MARKER.encode_utf8(&mut [0; 4]));
                }
            }
            // These nested lists are each annotator's labels in Argilla, or taxonomy paths in
            // Label Studio.
            ValueContext::Item | ValueContext::MemberOfItem
                if [".responses", ".value", ".taxonomy"]
                    .iter()
                    .any(|name| flattener.path.ends_with(name)) =>
            {
                let items: Vec<serde_json::Value> =
                    Deserialize::deserialize(SeqAccessDeserializer::new(list))?;
                if flattener.path.ends_with(".taxonomy") {
                    items
                        .iter()
                        .filter_map(label_studio::format_choice)
                        .for_each(|path| flattener.add_cell(context, &path));
                } else {
                    flattener.add_cell(context, &serde_json::Value::from(items).to_string());
                }
            }
            // Other nested lists are entity or token spans, never labels of the whole text.
            ValueContext::Item | ValueContext::MemberOfItem => {
                while list.next_element::<IgnoredAny>()?.is_some() {}
            }
        }
        Ok(())
    }
}

/// Appends a member's key to the path without allocating a string for the key.
struct KeyVisitor<'p>(&'p mut String);

impl<'de> DeserializeSeed<'de> for KeyVisitor<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for KeyVisitor<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object key")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<(), E> {
        if !self.0.is_empty() {
            // Label Studio writes one choice as `"topic": "a"` and several as
            // `"topic": {"choices": […]}`. Both forms map to the column `topic`.
            if name == "choices" {
                return Ok(());
            }
            self.0.push('.');
        }
        self.0.push_str(name.trim());
        Ok(())
    }
}
