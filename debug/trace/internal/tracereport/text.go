package tracereport

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// A table is text for the terminal or for a page. Its first two columns are names, and the rest numbers.
type table struct {
	heading []string
	rows    [][]string
	// total sums all rows, and hidden counts those that are left out.
	total  []string
	hidden int
}

const nameColumns = 2

func makeTable[Row any](heading []string, rows []*Row, limit int, cells func(*Row) []string, add func(sum, row *Row)) table {
	t := table{heading: heading}
	var sum Row
	for _, row := range rows {
		if add(&sum, row); limit <= 0 || len(t.rows) < limit {
			t.rows = append(t.rows, cells(row))
		} else {
			t.hidden++
		}
	}
	if len(rows) > 1 {
		t.total = append([]string{"total", ""}, cells(&sum)[nameColumns:]...)
	}
	return t
}

// tables gives those that have rows, with at most limit each if that is positive.
func (s *Summary) tables(limit int) (tables []table) {
	if len(s.Kernels) > 0 {
		tables = append(tables, makeTable([]string{"kernel", "at", "calls", "time", "mean", "to device", "from device"}, s.Kernels, limit,
			func(k *Kernel) []string {
				return []string{k.Name, cmp.Or(k.Location, "-"), fmt.Sprint(k.Calls), formatTime(k.Time),
					formatTime(k.Time / time.Duration(max(int64(k.Calls), 1))), k.ToDevice.size(), k.FromDevice.size()}
			}, func(sum, k *Kernel) {
				sum.Calls, sum.Time = sum.Calls+k.Calls, sum.Time+k.Time
				sum.ToDevice.add(k.ToDevice)
				sum.FromDevice.add(k.FromDevice)
			}))
	}
	if len(s.Variables) > 0 {
		tables = append(tables, makeTable([]string{"variable", "at", "allocs", "time", "to device", "from device", "on device"}, s.Variables, limit,
			func(v *Variable) []string {
				return []string{v.Name, cmp.Or(v.Location, "-"), fmt.Sprint(v.Allocs), formatTime(v.Time),
					v.ToDevice.String(), v.FromDevice.String(), v.OnDevice.String()}
			}, func(sum, v *Variable) {
				sum.Allocs, sum.Time = sum.Allocs+v.Allocs, sum.Time+v.Time
				sum.ToDevice.add(v.ToDevice)
				sum.FromDevice.add(v.FromDevice)
				sum.OnDevice.add(v.OnDevice)
			}))
	}
	return tables
}

func (t Traffic) size() string {
	if t.Copies == 0 {
		return "-"
	}
	return formatBytes(t.Bytes)
}

func (t Traffic) String() string {
	if t.Copies == 0 {
		return "-"
	}
	return fmt.Sprintf("%s in %d", formatBytes(t.Bytes), t.Copies)
}

// formatBytes is exact below 100,000.
func formatBytes(n uint64) string {
	if n < 100_000 {
		return fmt.Sprintf("%d B", n)
	}
	return scaled(float64(n)/1000, "kB", "MB", "GB", "TB")
}

func formatTime(d time.Duration) string {
	if d < 1000 {
		return fmt.Sprintf("%d ns", d)
	}
	return scaled(float64(d)/1000, "us", "ms", "s")
}

// scaled gives three digits, in one of units that are each 1000 of the last.
func scaled(value float64, units ...string) string {
	for value >= 999.5 && len(units) > 1 {
		value, units = value/1000, units[1:]
	}
	decimals := 0
	for limit := 99.95; decimals < 2 && value < limit; limit /= 10 {
		decimals++
	}
	return strconv.FormatFloat(value, 'f', decimals, 64) + " " + units[0]
}

func count[N int | uint64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

func (s *Summary) headline() string {
	return fmt.Sprintf("%s from %s in %s, %d lost, recorded %s",
		count(s.Events, "event", "events"), count(s.Processes, "process", "processes"), formatTime(s.Span), s.Lost, s.Method)
}

// remarks are the notes, with what the figures themselves call for.
func (s *Summary) remarks() []string {
	var remarks []string
	var calls, deviceTimed uint64
	for _, k := range s.Kernels {
		calls, deviceTimed = calls+k.Calls, deviceTimed+k.DeviceTimed
	}
	switch {
	case deviceTimed > 0 && deviceTimed >= calls:
		remarks = append(remarks, "kernel times are from the device's clock")
	case deviceTimed > 0:
		remarks = append(remarks, fmt.Sprintf("the times of %d of the %d kernel calls are from the device's clock, and the rest from the host's", deviceTimed, calls))
	}
	if s.Lost > 0 {
		remarks = append(remarks, fmt.Sprintf("%s did not reach the tracer, so the figures are too low; with eBPF, a larger --buffer or --in-process avoids that", count(s.Lost, "event", "events")))
	}
	return append(remarks, s.Notes...)
}

// printable keeps a program's names from steering the terminal.
func printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return text
	}
	quoted := strconv.Quote(text)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}

// maxCellRunes keeps one long name from pushing the numbers off the screen.
const maxCellRunes = 60

func cell(text string) string {
	runes := []rune(printable(text))
	if len(runes) <= maxCellRunes {
		return string(runes)
	}
	return string(runes[:maxCellRunes/3]) + "..." + string(runes[len(runes)-maxCellRunes*2/3+len("..."):])
}

func (t *table) writeText(b *strings.Builder) {
	lines := append([][]string{t.heading}, t.rows...)
	if t.hidden > 0 {
		lines = append(lines, []string{fmt.Sprintf("(%d more)", t.hidden)})
	}
	if t.total != nil {
		lines = append(lines, t.total)
	}
	widths := make([]int, len(t.heading))
	for _, line := range lines {
		for i, text := range line {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell(text)))
		}
	}
	for _, line := range lines {
		var padded []string
		for i, text := range line {
			width := widths[i]
			if i < nameColumns {
				width = -width
			}
			padded = append(padded, fmt.Sprintf("%*s", width, cell(text)))
		}
		b.WriteString(strings.TrimRight(strings.Join(padded, "  "), " ") + "\n")
	}
}

// WriteText writes the summary for a terminal, with at most limit rows in each part if that is positive.
func (s *Summary) WriteText(w io.Writer, limit int) error {
	var b strings.Builder
	fmt.Fprintf(&b, "offcc: trace: %s\n", s.headline())
	for _, remark := range s.remarks() {
		fmt.Fprintf(&b, "offcc: note: %s\n", printable(remark))
	}
	for _, t := range s.tables(limit) {
		b.WriteString("\n")
		t.writeText(&b)
	}
	for i, a := range s.Advice {
		if i == 0 {
			b.WriteString("\n")
		}
		if i == limit && limit > 0 {
			fmt.Fprintf(&b, "(%d more; --top 0 shows all)\n", len(s.Advice)-i)
			break
		}
		fmt.Fprintf(&b, "%s: advice: %s [%s]\n    %s\n", printable(cmp.Or(a.Location, "offcc")), printable(a.Finding), a.Waste, a.Remedy)
	}
	_, err := io.WriteString(w, b.String())
	return err
}
