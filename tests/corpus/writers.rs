//! Writes rows in each format, independently of the readers.

use std::io::{Cursor, Write};
use std::sync::Arc;

use parquet::data_type::{ByteArray, ByteArrayType};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

pub type LabelledRows = [(String, String)];

pub fn encode_delimited(
    rows: &LabelledRows,
    has_header: bool,
    builder: &csv::WriterBuilder,
) -> String {
    let mut writer = builder.from_writer(Vec::new());
    if has_header {
        writer.write_record(["text", "label"]).unwrap();
    }
    rows.iter()
        .for_each(|(text, label)| writer.write_record([text, label]).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

pub fn to_json_records(rows: &LabelledRows) -> Vec<Value> {
    rows.iter()
        .map(|(text, label)| json!({"text": text, "label": label}))
        .collect()
}

pub fn encode_json_lines(records: impl IntoIterator<Item = Value>) -> String {
    records
        .into_iter()
        .map(|record| format!("{record}\n"))
        .collect()
}

pub fn compress_gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn encode_utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    [0xfeff]
        .into_iter()
        .chain(text.encode_utf16())
        .flat_map(to_bytes)
        .collect()
}

pub fn build_zip(files: &[(String, String)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in files {
        writer
            .start_file(name, SimpleFileOptions::default())
            .unwrap();
        writer.write_all(contents.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// Returns the XML of one sheet row, starting at column A. A cell such as `=1` becomes a number.
pub fn build_sheet_row(line: usize, cells: &[&str]) -> String {
    let format_cell = |(column, cell): (char, &&str)| match cell.strip_prefix('=') {
        Some(number) => format!(r#"<c r="{column}{line}"><v>{number}</v></c>"#),
        None => {
            let text = cell
                .replace('&', "&amp;")
                .replace('<', "&lt;")
                .replace('\r', "&#13;");
            format!(
                r#"<c r="{column}{line}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>"#
            )
        }
    };
    format!(
        r#"<row r="{line}">{}</row>"#,
        ('A'..).zip(cells).map(format_cell).collect::<String>()
    )
}

pub fn build_sheet(rows: &LabelledRows, first_line: usize) -> String {
    let body = (first_line + 1..)
        .zip(rows)
        .map(|(line, (text, label))| build_sheet_row(line, &[text, label]));
    build_sheet_row(first_line, &["text", "label"]) + &body.collect::<String>()
}

/// Builds an xlsx workbook from the name and the row XML of each sheet.
pub fn build_xlsx(sheets: &[(&str, String)]) -> Vec<u8> {
    const SCHEMA: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let format_relationship = |id: usize, kind: &str, target: &str| {
        format!(r#"<Relationship Id="r{id}" Type="{SCHEMA}/{kind}" Target="{target}"/>"#)
    };
    let (mut files, mut sheets_xml, mut relationships_xml) =
        (Vec::new(), String::new(), String::new());
    for (id, (name, rows)) in (1..).zip(sheets) {
        let path = format!("worksheets/sheet{id}.xml");
        sheets_xml += &format!(r#"<sheet name="{name}" sheetId="{id}" r:id="r{id}"/>"#);
        relationships_xml += &format_relationship(id, "worksheet", &path);
        files.push((
            format!("xl/{path}"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        ));
    }
    let root_relationship = format_relationship(1, "officeDocument", "xl/workbook.xml");
    files.extend([
        (
            "_rels/.rels".into(),
            format!("<Relationships>{root_relationship}</Relationships>"),
        ),
        (
            "xl/_rels/workbook.xml.rels".into(),
            format!("<Relationships>{relationships_xml}</Relationships>"),
        ),
        (
            "xl/workbook.xml".into(),
            format!(r#"<workbook xmlns:r="{SCHEMA}"><sheets>{sheets_xml}</sheets></workbook>"#),
        ),
    ]);
    build_zip(&files)
}

pub fn build_parquet(rows: &LabelledRows) -> Vec<u8> {
    build_parquet_with_properties(rows, 5, WriterProperties::default())
}

pub fn build_parquet_with_properties(
    rows: &LabelledRows,
    rows_per_group: usize,
    properties: WriterProperties,
) -> Vec<u8> {
    let schema = "message rows { required binary text (STRING); required binary label (STRING); }";
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, properties.into()).unwrap();
    for rows in rows.chunks(rows_per_group) {
        let mut row_group = writer.next_row_group().unwrap();
        let cells = rows
            .iter()
            .map(|(text, label)| (ByteArray::from(&**text), ByteArray::from(&**label)));
        let (texts, labels): (Vec<_>, Vec<_>) = cells.unzip();
        for cells in [texts, labels] {
            let mut column = row_group.next_column().unwrap().unwrap();
            column
                .typed::<ByteArrayType>()
                .write_batch(&cells, None, None)
                .unwrap();
            column.close().unwrap();
        }
        row_group.close().unwrap();
    }
    writer.into_inner().unwrap()
}

pub fn build_tar(files: &[(String, String)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, contents) in files {
        let mut header = tar::Header::new_gnu();
        // Set the name directly, because `Header::set_path` rejects paths that contain `..`.
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(contents.len() as u64);
        header.set_cksum();
        builder.append(&header, contents.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap()
}

/// Builds an OpenDocument spreadsheet from the XML of its rows.
pub fn build_ods(rows_xml: &str) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let content = format!(
        r#"<office:document-content><table:table table:name="Sheet1">{rows_xml}</table:table></office:document-content>"#
    );
    for (name, contents) in [
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", "<manifest:manifest/>"),
        ("content.xml", &content),
    ] {
        writer
            .start_file(
                name,
                SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored),
            )
            .unwrap();
        writer.write_all(contents.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}
