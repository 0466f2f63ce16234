package api

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"stampede/internal/server/access"
	"stampede/internal/text/words"
	"stampede/internal/view/pagedata"
	"stampede/internal/view/pages"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/go-chi/chi/v5"
)

// How often a page updates in place.
const (
	briskly = 2 * time.Second  // while a run may be live
	slowly  = 15 * time.Second // an ended run can still be resubmitted
)

// routePages serves pages through an API of their own, so that they read parameters as the REST routes do and yet are
// in no OpenAPI document.
func (h *handler) routePages(router chi.Router, document *huma.OpenAPI) {
	api := humachi.New(router, huma.Config{
		OpenAPI: &huma.OpenAPI{}, DefaultFormat: "text/html",
		Formats: map[string]huma.Format{"text/html": {Marshal: func(w io.Writer, badParameters any) error {
			return pages.Render(w, h.links, pagedata.Page{Template: "problem", Title: "Bad address", View: badParameters})
		}}},
	})
	page(h, api, "/", h.workflowsPage)
	page(h, api, "/workflows/{id}", h.workflowPage)
	page(h, api, "/workflows/{id}/attempts", h.attemptsPage)
	page(h, api, "/workflows/{id}/jobs", h.jobsPage)
	page(h, api, "/workflows/{id}/jobs/{job}", h.jobPage)
	page(h, api, "/problems", h.problemsPage)
	page(h, api, "/hosts", h.hostsPage)
	page(h, api, "/hosts/{name}", h.hostPage)
	page(h, api, "/alerts", h.alertsPage)
	docs := pagedata.Page{Template: "docs", Title: "REST API", Section: "API", View: newManual(document)}
	router.Get("/docs", func(w http.ResponseWriter, r *http.Request) { h.render(w, r, http.StatusOK, docs) })
}

func page[Query any](h *handler, api huma.API, path string, load func(context.Context, *Query, address) (pagedata.Page, error)) {
	op := huma.Operation{Method: http.MethodGet, Path: path, Hidden: true}
	huma.Register(api, op, func(ctx context.Context, q *Query) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(out huma.Context) {
			r, w := humachi.Unwrap(out)
			loaded, err := caught(ctx, q, func(ctx context.Context, q *Query) (pagedata.Page, error) {
				return load(ctx, q, address{h.links, r.URL})
			})
			if err != nil {
				h.refuse(w, r, h.explain(ctx, err))
				return
			}
			loaded.Updated = time.Now()
			h.render(w, r, http.StatusOK, loaded)
		}}, nil
	})
}

// render sends a whole page or none of it.
func (h *handler) render(w http.ResponseWriter, r *http.Request, status int, page pagedata.Page) {
	if viewer := access.ViewerOf(r.Context()); viewer != (access.Viewer{}) {
		page.Warning, page.SignedIn, page.User, page.Operator = h.warning(viewer), viewer.ByToken, viewer.Name, viewer.Operator
	}
	var document bytes.Buffer
	if err := pages.Render(&document, h.links, page); err != nil {
		h.logger.Error("cannot draw a page", "template", page.Template, "error", err)
		http.Error(w, "The page could not be drawn; the server's log says why.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	document.WriteTo(w)
}

// warning says why the pages may be out of date, if they may be.
func (h *handler) warning(viewer access.Viewer) string {
	if trouble := h.guard.StorageTrouble(); trouble != "" {
		return "These pages are out of date, and no alerts are raised, because " + trouble
	}
	if count := h.guard.NotAnalysed(); count > 0 {
		return words.GroupedCount(count, "workflow") + " could not be analysed, and may be missing or out of date here; " +
			"the server's log says why"
	}
	var shed []string
	for _, a := range h.guard.Analyzers() {
		if a.Shed && viewer.Operator { // others read it beside the findings
			shed = append(shed, a.Name)
		}
	}
	if len(shed) > 0 {
		return words.CountIs(len(shed), "analyzer") + " shed after repeated failures (" + words.List(shed) + "), so findings may be " +
			"missing or out of date; the server's log says why"
	}
	return ""
}

// address is where a page is, from which it makes links to its other parts.
type address struct {
	links pagedata.Links
	url   *url.URL
}

// with returns the address of the page's first part, with one parameter changed.
func (a address) with(name, value string) string {
	query := a.without("cursor").without(name).url.Query()
	if value != "" {
		query.Set(name, value)
	}
	return a.links.With(a.url.EscapedPath(), query)
}

func (a address) without(name string) address {
	changed, query := *a.url, a.url.Query()
	query.Del(name)
	changed.RawQuery = query.Encode()
	return address{a.links, &changed}
}

type pager struct{ First, Next string }

func (a address) pager(next string) pager {
	var p pager
	if a.url.Query().Get("cursor") != "" {
		p.First = a.with("cursor", "")
	}
	if next != "" {
		p.Next = a.with("cursor", next)
	}
	return p
}

// tab is a filter that one click applies.
type tab struct {
	Name, Address string
	Count         int
	Current       bool
}

// choice is a value of a parameter, and its name on a tab.
type choice[Value ~string] struct {
	value Value
	name  string
}

// tabs returns one for all, and one for each choice that has something to show.
func tabs[Value ~string](here address, parameter string, counts map[Value]int, choices []choice[Value]) []tab {
	chosen := here.url.Query().Get(parameter)
	all := []tab{{Name: "All", Address: here.with(parameter, ""), Current: chosen == ""}}
	for _, c := range choices {
		all[0].Count += counts[c.value]
		if current := chosen == string(c.value); current || counts[c.value] > 0 {
			all = append(all, tab{c.name, here.with(parameter, string(c.value)), counts[c.value], current})
		}
	}
	return all
}

// enum returns the values that a field of a query may take, for a menu.
func enum[Query any](name string) []string {
	field, _ := reflect.TypeFor[Query]().FieldByName(name)
	return strings.Split(field.Tag.Get("enum"), ",")
}
