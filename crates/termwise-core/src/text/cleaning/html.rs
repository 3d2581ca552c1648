//! Extracts the visible text from HTML.
//!
//! A conforming HTML tokenizer would parse `<ann@example.com>` and `x<y` as tags, and most texts
//! are not HTML. This parser therefore recognizes only the names of known elements.

use std::ops::Range;

use memchr::{memchr, memchr2, memmem};

use crate::text::extracted_text::{ExtractedText, MailRegion, RegionKind};

const MAX_TAG_NAME_BYTES: usize = 10;
const MAX_ENTITY_BYTES: usize = 33;
/// The CSS classes that mail clients set on an element that contains or precedes a quoted message.
const QUOTE_CLASS_NAMES: [&str; 6] = [
    "gmail_quote",
    "yahoo_quoted",
    "moz-cite-prefix",
    "protonmail_quote",
    "zmail_extra",
    "quoted",
];
const QUOTE_SEPARATOR_IDS: [&str; 2] = ["divrplyfwdmsg", "appendonsend"];

#[derive(Clone, Copy, PartialEq)]
enum ElementLayout {
    Inline,
    Spaced,
    /// The element starts and ends a line.
    Block,
    /// The element's contents are not rendered.
    Hidden,
}

struct HtmlTag<'t> {
    name: &'t [u8],
    layout: ElementLayout,
    is_closing: bool,
    attributes: &'t str,
    end: usize,
}

/// An element whose closing tag has not been reached yet.
struct OpenElement<'t> {
    name: &'t [u8],
    depth: usize,
    start: usize,
    /// The region that the element contains, or `None` if the element is hidden.
    kind: Option<RegionKind>,
}

#[inline]
pub fn may_contain_markup(text: &str) -> bool {
    memchr2(b'<', b'&', text.as_bytes()).is_some()
}

/// Strips the markup from `source`, and rewrites `fields` as ranges of the extracted text.
///
/// The result takes over the allocations of `buffers`. Returns `None` if `source` has no markup.
pub fn strip_markup(
    source: &str,
    fields: &mut [Range<usize>],
    buffers: &mut ExtractedText,
) -> Option<ExtractedText> {
    buffers.clear();
    let mut stripper = HtmlStripper {
        output: buffers,
        source,
        consumed_bytes: 0,
        open_element: None,
        has_unterminated_tag: false,
    };
    for field in fields {
        let start = stripper.map_to_output(field.start);
        stripper.strip_field(field.clone());
        *field = start..stripper.map_to_output(field.end);
    }
    if stripper.consumed_bytes == 0 {
        return None;
    }
    stripper.replace_range(source.len()..source.len(), "");
    Some(std::mem::take(buffers))
}

struct HtmlStripper<'p, 't> {
    output: &'p mut ExtractedText,
    source: &'t str,
    /// The length of the prefix of `source` that has been converted to `output`.
    consumed_bytes: usize,
    open_element: Option<OpenElement<'t>>,
    /// Once set, no further tags are parsed, which keeps the running time linear.
    has_unterminated_tag: bool,
}

impl<'t> HtmlStripper<'_, 't> {
    fn map_to_output(&self, offset: usize) -> usize {
        self.output.text.len() + offset - self.consumed_bytes
    }

    fn replace_range(&mut self, source: Range<usize>, output_text: &str) {
        if self
            .open_element
            .as_ref()
            .is_none_or(|open_element| open_element.kind.is_some())
        {
            let verbatim_range = self.consumed_bytes..source.start;
            self.output
                .push_verbatim(&self.source[verbatim_range.clone()], verbatim_range);
            self.output.push_replacement(output_text, source.clone());
        }
        self.consumed_bytes = source.end;
    }

    fn strip_field(&mut self, field: Range<usize>) {
        let (text, mut offset) = (&self.source[..field.end], field.start);
        while let Some(relative_offset) = memchr2(b'<', b'&', &text.as_bytes()[offset..]) {
            let start = offset + relative_offset;
            offset = match text.as_bytes()[start] {
                b'&' => self.decode_entity(text, start),
                _ => self.strip_tag(text, start),
            }
            .unwrap_or(start + 1);
        }
        if self.open_element.is_some() {
            // An unclosed hidden element usually means truncated input, so the remaining text is
            // kept.
            self.open_element
                .take_if(|open_element| open_element.kind.is_none());
            self.close_element(self.map_to_output(field.end));
        }
    }

    fn decode_entity(&mut self, text: &str, start: usize) -> Option<usize> {
        let remaining_bytes = &text.as_bytes()[start + 1..];
        let length = remaining_bytes
            .iter()
            .take(MAX_ENTITY_BYTES)
            .position(|&byte| !byte.is_ascii_alphanumeric() && byte != b'#')?;
        let entity_text = text
            .get(start..start + length + 2)
            .filter(|entity_text| entity_text.ends_with(';'))?;
        let output_text = htmlize::unescape(entity_text);
        // `&notes;` is not an entity, although it starts with the entity `&not`.
        if output_text.len() > 1 && output_text.ends_with(';') {
            return None;
        }
        self.replace_range(
            start..start + entity_text.len(),
            if output_text == "\u{a0}" {
                " "
            } else {
                &output_text
            },
        );
        Some(self.consumed_bytes)
    }

    fn strip_tag(&mut self, text: &'t str, start: usize) -> Option<usize> {
        if self.has_unterminated_tag {
            return None;
        }
        let remaining_bytes = &text.as_bytes()[start..];
        let declarations = [
            ("<!--", "-->"),
            ("<!doctype", ">"),
            ("<![", ">"),
            ("<?xml", ">"),
        ];
        let has_prefix = |(start_delimiter, _): &(&str, &str)| {
            remaining_bytes
                .get(..start_delimiter.len())
                .is_some_and(|prefix| prefix.eq_ignore_ascii_case(start_delimiter.as_bytes()))
        };
        if let Some((_, end_delimiter)) = declarations.into_iter().find(has_prefix) {
            let length = memmem::find(remaining_bytes, end_delimiter.as_bytes());
            self.has_unterminated_tag = length.is_none();
            self.replace_range(start..start + length? + end_delimiter.len(), "");
            return Some(self.consumed_bytes);
        }
        let tag = self.parse_tag(text, start)?;
        let (end, output_text) = match tag.layout {
            ElementLayout::Inline => (tag.end, ""),
            ElementLayout::Spaced => (tag.end, " "),
            ElementLayout::Block => (tag.end, "\n"),
            ElementLayout::Hidden if tag.is_closing => (tag.end, ""),
            ElementLayout::Hidden => (self.find_hidden_end(text, &tag)?, " "),
        };
        self.replace_range(start..end, output_text);
        self.track_element(&tag, text.len());
        Some(end)
    }

    fn parse_tag(&mut self, text: &'t str, start: usize) -> Option<HtmlTag<'t>> {
        let bytes = text.as_bytes();
        let is_closing = bytes.get(start + 1) == Some(&b'/');
        let name_start = start + 1 + usize::from(is_closing);
        let length = bytes[name_start..]
            .iter()
            .position(|&byte| !byte.is_ascii_alphanumeric() && byte != b':')?;
        let (name, mut offset) = (&bytes[name_start..name_start + length], name_start + length);
        let layout = lookup_layout(name).filter(|_| {
            matches!(bytes[offset], b'>' | b'/') || bytes[offset].is_ascii_whitespace()
        })?;
        while bytes.get(offset) != Some(&b'>') {
            let skipped_bytes = match bytes[offset..] {
                [b'<', ..] => return None,
                [b'=', quote @ (b'"' | b'\''), ..] => {
                    memchr(quote, &bytes[offset + 2..]).map(|length| length + 3)
                }
                [] => None,
                _ => Some(1),
            };
            self.has_unterminated_tag = skipped_bytes.is_none();
            offset += skipped_bytes?;
        }
        let attributes = text[name_start + length..offset].trim_matches([' ', '/']);
        // Rejects comparisons in plain text, such as `if a <b and c> d`.
        let is_plain_text =
            self.consumed_bytes == 0 && !attributes.is_empty() && !attributes.contains('=');
        (!is_plain_text).then_some(HtmlTag {
            name,
            layout,
            is_closing,
            attributes,
            end: offset + 1,
        })
    }

    fn find_hidden_end(&mut self, text: &str, tag: &HtmlTag) -> Option<usize> {
        let remaining_bytes = &text.as_bytes()[tag.end..];
        let is_closing_tag = |&offset: &usize| {
            remaining_bytes[offset + 2..]
                .get(..tag.name.len())
                .is_some_and(|name| name.eq_ignore_ascii_case(tag.name))
        };
        let length = memmem::find_iter(remaining_bytes, "</").find(is_closing_tag);
        self.has_unterminated_tag = length.is_none();
        Some(tag.end + length?)
    }

    /// Tracks the outermost open element that is a quote, a signature or hidden.
    fn track_element(&mut self, tag: &HtmlTag<'t>, field_end: usize) {
        let output_offset = self.output.text.len();
        match &mut self.open_element {
            Some(open_element) if open_element.name.eq_ignore_ascii_case(tag.name) => {
                open_element.depth = if tag.is_closing {
                    open_element.depth - 1
                } else {
                    open_element.depth + 1
                };
                if open_element.depth == 0 {
                    self.close_element(output_offset);
                }
            }
            None if !tag.is_closing && tag.end < field_end => {
                let open_element = |name, kind| {
                    Some(OpenElement {
                        name,
                        depth: 1,
                        start: output_offset,
                        kind,
                    })
                };
                let is_tag_named = |name: &str| tag.name.eq_ignore_ascii_case(name.as_bytes());
                if is_tag_named("blockquote") {
                    self.open_element = open_element(tag.name, Some(RegionKind::Quote));
                } else if !tag.attributes.is_empty()
                    && ["div", "span", "p", "table", "pre"]
                        .into_iter()
                        .any(is_tag_named)
                {
                    let attributes = tag.attributes.to_ascii_lowercase().replace(' ', "");
                    let has_any_attribute =
                        |names: &[&str]| names.iter().any(|name| attributes.contains(name));
                    self.open_element = match () {
                        () if has_any_attribute(&QUOTE_SEPARATOR_IDS) => {
                            open_element(b"", Some(RegionKind::Quote))
                        }
                        () if has_any_attribute(&QUOTE_CLASS_NAMES) => {
                            open_element(tag.name, Some(RegionKind::Quote))
                        }
                        () if has_any_attribute(&["signature"]) => {
                            open_element(tag.name, Some(RegionKind::Signature))
                        }
                        () if has_any_attribute(&["display:none"]) => open_element(tag.name, None),
                        () => None,
                    };
                }
            }
            _ => {}
        }
    }

    fn close_element(&mut self, end: usize) {
        if let Some(OpenElement {
            start,
            kind: Some(kind),
            ..
        }) = self.open_element.take()
        {
            self.output.regions.push(MailRegion {
                span: start..end,
                kind,
            });
        }
    }
}

fn lookup_layout(name: &[u8]) -> Option<ElementLayout> {
    // Microsoft Word emits namespaced elements such as `<o:p>` and `<v:shape>`.
    if let [b'a'..=b'z', b':', _, ..] = name {
        return Some(ElementLayout::Inline);
    }
    let mut lowercase_name = [0; MAX_TAG_NAME_BYTES];
    let lowercase_name = lowercase_name.get_mut(..name.len())?;
    lowercase_name.copy_from_slice(name);
    lowercase_name.make_ascii_lowercase();
    Some(match &*lowercase_name {
        b"br"
        | b"p"
        | b"div"
        | b"tr"
        | b"li"
        | b"ul"
        | b"ol"
        | b"dl"
        | b"dt"
        | b"dd"
        | b"hr"
        | b"pre"
        | b"blockquote"
        | b"table"
        | b"tbody"
        | b"thead"
        | b"tfoot"
        | b"caption"
        | b"html"
        | b"head"
        | b"body"
        | b"center"
        | b"section"
        | b"article"
        | b"header"
        | b"footer"
        | b"main"
        | b"nav"
        | b"aside"
        | b"address"
        | b"figure"
        | b"figcaption"
        | b"form"
        | [b'h', b'1'..=b'6'] => ElementLayout::Block,
        b"td" | b"th" | b"img" | b"meta" | b"link" | b"base" | b"col" | b"colgroup" | b"input"
        | b"button" | b"label" | b"select" | b"option" | b"iframe" | b"map" | b"area"
        | b"picture" | b"source" | b"noscript" => ElementLayout::Spaced,
        b"a" | b"b" | b"i" | b"u" | b"s" | b"q" | b"em" | b"strong" | b"span" | b"font"
        | b"small" | b"big" | b"sub" | b"sup" | b"code" | b"tt" | b"kbd" | b"mark" | b"abbr"
        | b"cite" | b"del" | b"ins" | b"strike" | b"wbr" | b"nobr" | b"time" => {
            ElementLayout::Inline
        }
        b"script" | b"style" | b"title" | b"xml" | b"svg" => ElementLayout::Hidden,
        _ => return None,
    })
}
