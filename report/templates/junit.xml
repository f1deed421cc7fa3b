<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="exam verify">
  <testsuite name="folders" tests="{{ summary.total() }}" failures="{{ summary.rejected + summary.no_evidence }}" errors="{{ summary.errors }}" skipped="0">
{%- for row in summary.rows() %}
    <testcase classname="folders" name="{{ self::plain(row.folder) }}">
{%- match row.verdict %}
{%- when Some(Verdict::Accept) %}<system-out>{{ row.headline }} {{ self::plain(row.detail) }}</system-out>
{%- when Some(_) %}<failure type="{{ row.headline }}" message="{{ self::plain(row.detail) }}"/>
{%- when None %}<error type="error" message="{{ self::plain(row.detail) }}"/>
{%- endmatch -%}
    </testcase>
{%- endfor %}
  </testsuite>
{%- if !summary.notes.is_empty() %}
  <testsuite name="across folders" tests="{{ summary.notes.len() }}" failures="{{ alarms }}" errors="0" skipped="{{ summary.notes.len() - alarms }}">
{%- for note in summary.notes %}
    <testcase classname="{{ note.kind }}" name="{{ self::plain(note.detail) }}">
{%- if note.kind.is_alarming() %}<failure message="{{ self::plain(note.detail) }}"/>{% else %}<skipped/>{% endif -%}
    </testcase>
{%- endfor %}
  </testsuite>
{%- endif %}
</testsuites>
