use crate::collect::Report;

#[derive(askama::Template)]
#[template(
    ext = "html",
    source = "<!doctype html><table>{% for row in rows %}<tr>{% for cell in row.cells() %}<td>{{ cell }}</td>{% endfor %}</tr>{% endfor %}</table>"
)]
struct Index {
    rows: Vec<crate::Standing>,
}

impl Report {
    pub fn html(&self) -> String {
        super::render(&Index { rows: self.standings() })
    }

    pub fn pages(&self) -> impl Iterator<Item = (String, String)> + Send + '_ {
        std::iter::once((exam_format::layout::INDEX.to_owned(), self.html()))
    }
}
