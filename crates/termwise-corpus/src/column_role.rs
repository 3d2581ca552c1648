//! The role of a column, as inferred from its name or assigned by the file format.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnRole {
    /// A column that is explicitly named `text`, or a translation of that word.
    Text,
    /// The body of a message or a document.
    Body,
    /// A comment, which is used as the text only if there is no `Text` or `Body` column.
    Comment,
    /// A title or subject, which is prepended to the text.
    Title,
    /// Text that is written after the label is known, and would cause target leakage.
    Outcome,
    /// A column that is explicitly named as the label, such as `label` or `target`.
    Label,
    /// A common prediction target, such as `category` or `intent`.
    Category,
    /// A less common prediction target, such as `priority` or `type`.
    Attribute,
    /// Row metadata, which is used as the label only if there is no other candidate.
    Metadata,
    /// A column that is neither text nor label, such as an id, a timestamp or an address.
    Ignored,
    Unknown,
}
