// Package pages draws every page, served or saved, from its templates, one style sheet and one script.
//
// Text from logs stays text, and the same data always give the same bytes. A page is complete without its script,
// which only copies, refreshes and reopens sections.
package pages

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"io/fs"
	"stampede/internal/view/pagedata"
	"stampede/internal/view/rows"
	"stampede/rootcause"
	"sync"
)

var (
	//go:embed templates assets
	files embed.FS
	//go:embed assets/style.css
	styleSheet string
	//go:embed assets/page.js
	script string
)

// Assets holds the files that stampede-api offers under /assets/.
func Assets() fs.FS {
	assets, _ := fs.Sub(files, "assets") // the name is valid
	return assets
}

// parsed holds the templates for each Links, which their functions are bound to.
var parsed sync.Map

// Render writes a page as a whole document.
func Render(w io.Writer, links pagedata.Links, page pagedata.Page) error {
	templates, ok := parsed.Load(links)
	if !ok {
		templates = template.Must(template.New("").Funcs(wording).Funcs(linking(links)).ParseFS(files, "templates/*.html"))
		parsed.Store(links, templates)
	}
	for _, name := range []string{"head", page.Template, "foot"} {
		var data any = page
		if name == page.Template {
			data = page.View
		}
		if err := templates.(*template.Template).ExecuteTemplate(w, name, data); err != nil {
			return err
		}
	}
	return nil
}

// link returns an anchor, or the bare text if there is nothing to link to.
func link(address, text string) template.HTML {
	text = template.HTMLEscapeString(text)
	if address == "" || text == "" {
		return template.HTML(text)
	}
	return template.HTML(`<a href="` + template.HTMLEscapeString(address) + `">` + text + `</a>`)
}

func linking(l pagedata.Links) template.FuncMap {
	version := digest(styleSheet + script)[:8] // a new release's assets are never taken from a cache
	return template.FuncMap{
		"link": link, "to": l.To, "toWorkflow": l.Workflow, "toJob": l.Job, "toHost": l.Host,
		"toCell": l.Cell, "ofJob": l.OfJob,
		"toJobs":       func(id string) string { return l.Jobs(id, rows.JobFilter{}) },
		"toAttempts":   func(id string) string { return l.Attempts(id, rows.AttemptFilter{}) },
		"ofProgram":    func(id, name string) string { return l.Attempts(id, rows.AttemptFilter{JobName: name}) },
		"onHost":       func(id, host string) string { return l.Attempts(id, pagedata.OnHost(host)) },
		"ofCause":      func(id, kind string) string { return l.Attempts(id, rows.AttemptFilter{Cause: rootcause.Kind(kind)}) },
		"toAsset":      func(name string) string { return l.To("/assets/"+name, "v", version) },
		"saved":        func() bool { return l.Saved },
		"savedPolicy":  savedPolicy,
		"inlineStyle":  func() template.CSS { return template.CSS(styleSheet) },
		"inlineScript": func() template.JS { return template.JS(script) },
	}
}

// savedPolicy lets a saved page use the style sheet and script inside it, and nothing else.
func savedPolicy() string {
	return "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; " +
		"style-src 'sha256-" + digest(styleSheet) + "'; script-src 'sha256-" + digest(script) + "'"
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.StdEncoding.EncodeToString(sum[:])
}
