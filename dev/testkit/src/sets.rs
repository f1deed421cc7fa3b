//! Writes a table of text in each format that a set of questions may come in.

use std::io::{Cursor, Write};
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use serde_json::Value;

pub const FORMATS: [&str; 6] = ["csv", "jsonl", "json", "jsonl.gz", "parquet", "xlsx"];

/// The first row names the columns. No cell needs quoting or escaping.
pub fn write(format: &str, rows: &[Vec<String>]) -> Vec<u8> {
    let objects =
        || rows[1..].iter().map(|row| Value::from_iter(rows[0].iter().zip(row.iter().cloned())));
    match format {
        "csv" => String::from_iter(rows.iter().map(|row| row.join(",") + "\n")).into(),
        "jsonl" => String::from_iter(objects().map(|object| format!("{object}\n"))).into(),
        "json" => format!(r#"{{"examples": {}}}"#, Value::from_iter(objects())).into(),
        "jsonl.gz" => gzip(&write("jsonl", rows)),
        "parquet" => parquet(rows),
        "xlsx" => {
            let cell = |text| format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#);
            let row = |row: &Vec<_>| {
                format!("<row>{}</row>", String::from_iter(row.iter().cloned().map(cell)))
            };
            workbook(
                &[&format!("<sheetData>{}</sheetData>", String::from_iter(rows.iter().map(row)))],
                "",
            )
        }
        _ => panic!("no format {format}"),
    }
}

pub fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

/// From the XML inside each sheet, and the one shared string. The sheets are `s1`, `s2` and so on.
pub fn workbook(sheets: &[&str], shared: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, content: String| {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    };
    let link = |id: &str, kind: &str, target: &str| {
        let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
        format!(r#"<Relationship Id="{id}" Type="{kinds}/{kind}" Target="{target}"/>"#)
    };
    let (mut listed, mut links) = (String::new(), String::new());
    for (number, sheet) in (1..).zip(sheets) {
        let (name, file) = (format!("s{number}"), format!("worksheets/sheet{number}.xml"));
        listed += &format!(r#"<sheet name="{name}" sheetId="{number}" r:id="{name}"/>"#);
        links += &link(&name, "worksheet", &file);
        add(&format!("xl/{file}"), format!("<worksheet>{sheet}</worksheet>"));
    }
    let root = link("root", "officeDocument", "xl/workbook.xml");
    add("_rels/.rels", format!("<Relationships>{root}</Relationships>"));
    add("xl/workbook.xml", format!("<workbook><sheets>{listed}</sheets></workbook>"));
    add("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>"));
    add("xl/sharedStrings.xml", format!("<sst><si><t>{shared}</t></si></sst>"));
    archive.finish().unwrap().into_inner()
}

fn parquet(rows: &[Vec<String>]) -> Vec<u8> {
    let fields = rows[0].iter().map(|name| format!("required binary {name} (UTF8);"));
    let column = |at: usize| rows[1..].iter().map(|row| row[at].as_str().into()).collect();
    parquet_columns(&String::from_iter(fields), (0..rows[0].len()).map(|at| (column(at), None)))
}

/// One row whose list names the same text many times, which the file holds once.
pub fn parquet_list(text: &str, times: usize) -> Vec<u8> {
    let repeats = (0..times).map(|at| i16::from(at > 0)).collect();
    parquet_columns("repeated binary question (UTF8);", [(vec![text.into(); times], Some(repeats))])
}

fn parquet_columns(
    fields: &str,
    columns: impl IntoIterator<Item = (Vec<ByteArray>, Option<Vec<i16>>)>,
) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(&format!("message set {{ {fields} }}")).unwrap());
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut file = SerializedFileWriter::new(Vec::new(), schema, properties.into()).unwrap();
    let mut group = file.next_row_group().unwrap();
    for (values, repeats) in columns {
        let mut column = group.next_column().unwrap().unwrap();
        let defined = repeats.as_ref().map(|repeats| vec![1; repeats.len()]);
        let writer = column.typed::<ByteArrayType>();
        writer.write_batch(&values, defined.as_deref(), repeats.as_deref()).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    file.into_inner().unwrap()
}
