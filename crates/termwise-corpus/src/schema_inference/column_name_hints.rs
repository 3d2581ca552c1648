//! Infers the role of a column from keywords in its name.

pub use crate::column_role::ColumnRole;

const KEYWORDS: &[(ColumnRole, &str)] = &[
    (
        ColumnRole::Text,
        "text texts texte texto testo tekst текст 文本 テキスト",
    ),
    (
        ColumnRole::Body,
        "body message messages msg content contents description desc review reviews sentence tweet tweets post \
         utterance question query document doc article abstract narrative complaint sms transcription transcript phrase input \
         prompt instruction details snippet paragraph verbatim nachricht beschreibung inhalt mensaje descripción \
         descripcion mensagem descrição contenu contenido messaggio descrizione bericht omschrijving сообщение \
         описание отзыв 内容 评论 本文",
    ),
    (
        ColumnRole::Comment,
        "comment comments feedback kommentar commentaire comentario comentário commento комментарий",
    ),
    (
        ColumnRole::Title,
        "title subject headline summary betreff titel objet sujet titre asunto título titulo assunto oggetto \
         titolo onderwerp заголовок 标题 件名",
    ),
    (
        ColumnRole::Outcome,
        "resolution response responses reply answer solution note notes explanation rationale justification reasoning",
    ),
    (
        ColumnRole::Label,
        "label labels target targets class classes y gold truth cats annotation annotations accept 标签 ラベル метка",
    ),
    (
        ColumnRole::Category,
        "category categories classification intent intents sentiment topic topics tag tags emotion polarity rating \
         stars star overall spam choices genre theme queue department team kategorie klasse catégorie categorie \
         categoría categoria classe clase etiqueta étiquette etichetta категория класс 类别 分类 カテゴリ",
    ),
    (
        ColumnRole::Attribute,
        "type priority severity urgency score group section product component components reason subcategory \
         grade level kind code value priorität priorité prioridad typ tipo",
    ),
    (
        ColumnRole::Metadata,
        "language lang locale split fold set source status state channel author user username caller contact sender \
         agent assignee to reporter requester creator owner customer name by country city region location gender \
         version year month day weekday length len count words confidence probability weight verified \
         flagged meta metadata options partition order helpful helpfulness numerator denominator vote votes \
         upvotes downvotes ups downs likes retweets useful funny cool",
    ),
    (
        ColumnRole::Ignored,
        "id ids uuid guid idx index key hash no nr number row unnamed date time timestamp datetime at created \
         updated modified url link href email phone ip path file filename asin datum fecha annotator annotators labeler \
         labelers labeller labellers rater raters reviewer coder worker approver",
    ),
];

/// Names of columns whose lists contain several texts with one label, as in chatbot intent files.
const EXAMPLE_LIST_NAMES: &str = "patterns examples utterances samples phrases questions";
/// Suffixes that do not change a keyword's role, as in `category_name` and `Subject line`.
const NEUTRAL_SUFFIXES: &str = "name names text str line raw clean cleaned original en";

impl ColumnRole {
    pub fn is_label_like(self) -> bool {
        matches!(self, Self::Label | Self::Category)
    }
}

/// Returns whether `name` denotes a model's predictions or an annotation tool's internal data.
pub fn is_tool_output(name: &str) -> bool {
    const TOOL_KEYWORDS: &str = "predicted prediction predictions pred preds suggestion \
        suggestions suggested guess drafts tokens spans entities";
    let words = tokenize_name(name);
    // A column named only `suggestion` contains customer text, not a model's suggestion.
    if let [single_word] = &words[..]
        && single_word.starts_with("suggestion")
    {
        return false;
    }
    if let [first_word, second_word] = &words[..]
        && contains_word("model auto machine", first_word)
        && lookup_word_role(second_word).is_label_like()
    {
        return true;
    }
    // Prodigy's internal fields start with an underscore.
    name == "html"
        || name.starts_with('_') && !name.ends_with('_')
        || words.iter().any(|word| contains_word(TOOL_KEYWORDS, word))
}

pub fn is_example_list_name(name: &str) -> bool {
    contains_word(EXAMPLE_LIST_NAMES, &name.to_lowercase())
}

pub fn is_text_name(name: &str) -> bool {
    matches!(
        infer_role(name),
        ColumnRole::Text | ColumnRole::Body | ColumnRole::Comment | ColumnRole::Title
    )
}

pub fn is_link_name(name: &str) -> bool {
    tokenize_name(name)
        .last()
        .is_some_and(|word| contains_word("url urls link domain", word))
}

pub fn infer_role(name: &str) -> ColumnRole {
    let words = tokenize_name(name);
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    if is_tool_output(name) {
        return ColumnRole::Ignored;
    }
    match words[..] {
        ["annotations" | "completions", .., last_word]
            if name.contains('.') && lookup_word_role(last_word) != ColumnRole::Ignored =>
        {
            if lookup_word_role(last_word) == ColumnRole::Metadata {
                ColumnRole::Metadata
            } else {
                ColumnRole::Label
            }
        }
        ["options", _, ..] | ["total" | "cancelled" | "num", "annotations" | "labels"] => {
            ColumnRole::Ignored
        }
        [
            ..,
            "label" | "class" | "category" | "intent" | "topic",
            "id" | "index" | "idx",
        ] => ColumnRole::Attribute,
        // pandas saves its index as `__index_level_0__`.
        ["index", "level"] => ColumnRole::Ignored,
        ["annotator", "labels"] => ColumnRole::Metadata,
        [
            "labelled" | "labeled" | "annotated" | "tagged" | "reviewed" | "coded" | "rated"
            | "completed",
            "by",
        ]
        | ["annotation", "agent"]
        | ["suggestion" | "suggestions"] => ColumnRole::Ignored,
        ["assignment" | "assigned" | "resolver" | "support", "group"] => ColumnRole::Category,
        ["messages" | "conversations", "user" | "human"] => ColumnRole::Body,
        [_, .., "gold"] => ColumnRole::Attribute,
        [single_word] if contains_word(EXAMPLE_LIST_NAMES, single_word) => ColumnRole::Body,
        [.., keyword, last_word] if contains_word(NEUTRAL_SUFFIXES, last_word) => {
            match lookup_word_role(keyword) {
                ColumnRole::Unknown | ColumnRole::Metadata | ColumnRole::Ignored
                    if last_word == "text" =>
                {
                    ColumnRole::Body
                }
                ColumnRole::Unknown | ColumnRole::Metadata | ColumnRole::Ignored => {
                    lookup_word_role(last_word)
                }
                role => role,
            }
        }
        [.., previous_word, last_word]
            if [previous_word, last_word].map(lookup_word_role)
                == [ColumnRole::Outcome, ColumnRole::Body] =>
        {
            ColumnRole::Outcome
        }
        [first_word, .., last_word]
            if lookup_word_role(last_word) == ColumnRole::Unknown
                && lookup_word_role(first_word) == ColumnRole::Label =>
        {
            ColumnRole::Category
        }
        [.., last_word] => lookup_word_role(last_word),
        [] => ColumnRole::Unknown,
    }
}

/// The meaning of a column's numbers, as inferred from its name.
#[derive(Clone, Copy, PartialEq)]
pub enum NumericKind {
    Codes,
    /// Several codes per cell, so `3,5` is two codes and not a decimal number.
    CodeLists,
    Quantities,
    Unknown,
}

pub fn infer_numeric_kind(name: &str) -> NumericKind {
    const CODE_KEYWORDS: &str =
        "class category code id intent topic tag type group section department queue";
    const QUANTITY_KEYWORDS: &str = "score rating price cost amount age count hours minutes seconds days duration value \
                              salary total percent votes likes views points year";
    match tokenize_name(name).last() {
        Some(word) if contains_word("labels tags categories topics classes codes ids", word) => {
            NumericKind::CodeLists
        }
        Some(word) if contains_word(CODE_KEYWORDS, word) => NumericKind::Codes,
        Some(word) if contains_word(QUANTITY_KEYWORDS, word) => NumericKind::Quantities,
        _ => NumericKind::Unknown,
    }
}

fn lookup_word_role(word: &str) -> ColumnRole {
    let matched_entry = KEYWORDS
        .iter()
        .find(|(_, words)| contains_word(words, word));
    matched_entry.map_or(ColumnRole::Unknown, |&(role, _)| role)
}

fn contains_word(words: &str, word: &str) -> bool {
    words.split(' ').any(|keyword| keyword == word)
}

/// Splits `name` into lowercase words. `Ticket ID`, `ticket_id`, `ticketId2` and `Ticket id (old)`
/// all produce `ticket`, `id`.
fn tokenize_name(name: &str) -> Vec<String> {
    let name = match name.split_once('(') {
        // Jira writes `Custom field (Team)`.
        Some((prefix, parenthesized_text))
            if prefix.trim().is_empty() || prefix.starts_with("Custom field") =>
        {
            parenthesized_text
        }
        Some((prefix, _)) => prefix,
        None => name,
    };
    let mut normalized_name = String::new();
    let mut is_after_lowercase = false;
    for c in name.chars().take(200) {
        if is_after_lowercase && c.is_uppercase() {
            normalized_name.push(' ');
        }
        is_after_lowercase = c.is_lowercase();
        normalized_name.extend(c.to_lowercase());
    }
    let words = normalized_name
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty());
    words.map(str::to_owned).collect()
}
