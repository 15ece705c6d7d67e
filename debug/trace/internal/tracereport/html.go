package tracereport

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"strings"
)

var (
	//go:embed timeline.css
	style string
	//go:embed timeline.js
	script string
)

// maxPageRows bounds each of a page's tables.
const maxPageRows = 500

// The policy lets the page load nothing, and run only its own script.
const pageStart = `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-%s'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="offcc-trace %d">
<title>Offload trace</title>
<style>
%s</style>
</head>
<body>
<h1>Offload trace <small>%s</small></h1>
`

const viewer = `<div class="controls">
<button id="in" aria-label="Zoom in">+</button> <button id="out" aria-label="Zoom out">&minus;</button> <button id="all">Whole trace</button>
<input id="find" type="search" placeholder="Highlight a name or line" aria-label="Highlight a name or line">
<span id="legend"></span>
</div>
<div id="view" tabindex="0" aria-label="Timeline"><canvas id="axis"></canvas><div id="lanes"><canvas id="spans"></canvas></div></div>
<p class="hint"><span id="shown"></span> Scroll or press W and S to zoom, drag or press A and D to move, double-click an event to fill the view with it.</p>
<noscript><p>The timeline needs JavaScript.</p></noscript>
<div id="tip" hidden></div>
`

// pageData is what timeline.js needs beside the spans.
type pageData struct {
	Kinds []string `json:"kinds"`
	// Sites have a name and a location.
	Sites [][2]string `json:"sites"`
	Lanes []pageLane  `json:"lanes"`
	Spans int64       `json:"spans"`
}

type pageLane struct {
	Program string `json:"program"`
	Process uint32 `json:"process"`
	Thread  uint32 `json:"thread"`
	Device  int32  `json:"device"`
}

func escape(text string) string { return html.EscapeString(printable(text)) }

// WriteHTML writes one page that needs no other file, with the timeline, the advice and the tables.
func (r *Report) WriteHTML(w io.Writer) error {
	spans, err := r.timeline.open(r.timeline.pageBytes)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 256<<10)
	// The writer keeps its first error, for Flush.
	printf := func(format string, args ...any) { _, _ = fmt.Fprintf(out, format, args...) }
	hash := sha256.Sum256([]byte(script))
	printf(pageStart, base64.StdEncoding.EncodeToString(hash[:]), FormatVersion, style, escape(r.headline()))
	remarks := r.remarks()
	if r.timeline.spans > maxPageEvents {
		remarks = append(remarks, fmt.Sprintf("the timeline shows the first %d of %d events; the tables count all, and a .json file holds all", maxPageEvents, r.timeline.spans))
	}
	for _, remark := range remarks {
		printf(`<p class="note">Note: %s.</p>`+"\n", escape(remark))
	}
	printf("%s%s", viewer, r.adviceHTML())
	for _, t := range r.tables(maxPageRows) {
		printf("%s", t.html())
	}
	printf(`<script id="data" type="application/json">%s</script>`+"\n"+`<script id="packed" type="text/plain">`, quote(r.pageData()))
	encoder := base64.NewEncoder(base64.StdEncoding, out)
	if _, err := io.Copy(encoder, spans); err != nil {
		return err
	}
	_ = encoder.Close()
	printf("</script>\n<script>%s</script>\n</body>\n</html>\n", script)
	return out.Flush()
}

func (r *Report) pageData() pageData {
	data := pageData{Kinds: categories[:], Sites: [][2]string{}, Lanes: []pageLane{}, Spans: min(r.timeline.spans, maxPageEvents)}
	for _, s := range r.siteList() {
		data.Sites = append(data.Sites, [2]string{printable(s.name), printable(s.location)})
	}
	for _, l := range r.timeline.laneList() {
		data.Lanes = append(data.Lanes, pageLane{printable(r.processName(l.process)), l.process, l.thread, l.device})
	}
	return data
}

func (s *Summary) adviceHTML() string {
	if len(s.Advice) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString(`<h2>Advice</h2><ul class="advice">` + "\n")
	for _, a := range s.Advice[:min(len(s.Advice), maxPageRows)] {
		remedy := escape(a.Remedy)
		for strings.Contains(remedy, "`") {
			remedy = strings.Replace(strings.Replace(remedy, "`", "<code>", 1), "`", "</code>", 1)
		}
		fmt.Fprintf(&b, "<li><b>%s</b> %s<br><small>%s</small>\n", escape(a.Location), escape(a.Finding), remedy)
	}
	return b.String() + "</ul>\n"
}

func (t *table) html() string {
	var b strings.Builder
	row := func(tag string, cells []string) {
		b.WriteString("<tr>")
		for _, text := range cells {
			fmt.Fprintf(&b, "<%s>%s</%[1]s>", tag, escape(text))
		}
		b.WriteString("</tr>\n")
	}
	fmt.Fprintf(&b, `<h2>By %s</h2><div class="scroll"><table><thead>`, t.heading[0])
	row("th", t.heading)
	b.WriteString("</thead><tbody>\n")
	for _, cells := range t.rows {
		row("td", cells)
	}
	b.WriteString("</tbody><tfoot>")
	if t.hidden > 0 {
		row("td", []string{fmt.Sprintf("(%d more)", t.hidden)})
	}
	if t.total != nil {
		row("td", t.total)
	}
	return b.String() + "</tfoot></table></div>\n"
}
