package options

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/offcc/offcc/internal/system/files"
)

// responseLimits bound all the response files of one command together.
type responseLimits struct{ depth, files, words, bytes int }

// defaultLimits are far above what build systems write.
var defaultLimits = responseLimits{depth: 32, files: 10000, words: 1 << 22, bytes: 256 << 20}

// Expand replaces each @file with the words in the file.
func Expand(args []string) ([]string, error) {
	e := newExpander()
	err := e.expand(args, 0)
	return e.words, err
}

func newExpander() *expander { return &expander{limit: defaultLimits, open: openResponseFile} }

func openResponseFile(path string) (io.ReadCloser, error) {
	if !files.Exists(path) {
		return nil, fs.ErrNotExist
	}
	return os.Open(path)
}

type expander struct {
	open        func(path string) (io.ReadCloser, error)
	limit, used responseLimits
	words       []string
	// paths are those of the files that it has read.
	paths []string
}

func (e *expander) expand(args []string, depth int) error {
	for _, arg := range args {
		path, ok := strings.CutPrefix(arg, "@")
		if !ok {
			e.words = append(e.words, arg)
			continue
		}
		words, err := e.read(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			// As with gcc and clang, a word that names no file stands for itself.
			e.words = append(e.words, arg)
			continue
		case err != nil:
			return fmt.Errorf("response file %q: %w", path, files.Cause(err))
		}
		if e.used.files++; depth == e.limit.depth || e.used.files > e.limit.files {
			return fmt.Errorf("response file %q includes itself, or passes the limit of %d levels and %d files", path, e.limit.depth, e.limit.files)
		}
		e.paths = append(e.paths, path)
		if err := e.expand(words, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (e *expander) read(path string) ([]string, error) {
	file, err := e.open(path)
	if err != nil {
		return nil, err
	}
	defer files.Close(file)
	text, err := io.ReadAll(io.LimitReader(file, int64(e.limit.bytes-e.used.bytes+1)))
	if err != nil {
		return nil, err
	}
	if e.used.bytes += len(text); e.used.bytes > e.limit.bytes {
		return nil, fmt.Errorf("it passes the limit of %d MiB", e.limit.bytes>>20)
	}
	// Like clang, take UTF-16 with a byte-order mark, which Windows's tools write.
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
		return nil, err
	}
	words, err := split(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), e.limit.words-e.used.words)
	if e.used.words += len(words); e.used.words > e.limit.words {
		return nil, fmt.Errorf("it passes the limit of %d words", e.limit.words)
	}
	return words, err
}

// Split cuts text into words by the rules of GNU response files, which also read
// the commands that clang's -### prints: blanks separate, quotes group, and a
// backslash protects the next character.
func Split(text []byte) ([]string, error) { return split(text, len(text)) }

// split stops once it has more words than the limit.
func split(text []byte, limit int) ([]string, error) {
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, fmt.Errorf("it holds a NUL, so it is not text in UTF-8")
	}
	var words []string
	var word []byte
	var quote byte
	inWord := false
	for i := 0; i < len(text) && len(words) <= limit; i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			word, inWord = append(word, text[i]), true
		case c == quote:
			quote = 0
		case quote != 0:
			word = append(word, c)
		case c == '"' || c == '\'':
			quote, inWord = c, true
		case c != ' ' && c != '\t' && c != '\r' && c != '\n':
			word, inWord = append(word, c), true
		case inWord:
			words, word, inWord = append(words, string(word)), word[:0], false
		}
	}
	if quote != 0 {
		return nil, fmt.Errorf("it ends inside a %c quote", quote)
	}
	if inWord {
		words = append(words, string(word))
	}
	return words, nil
}
