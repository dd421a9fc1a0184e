package web_test

import (
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const script = "<script>window.ran=2</script>"

// css is a selector, where a plain string would also be looked for in the text.
type css = chromedp.CSS

// TestInABrowser walks through the views in one tab, since a browser is slow to start.
func TestInABrowser(t *testing.T) {
	t.Parallel()
	b, s := newBrowser(t), newShop(t)
	site := s.serve("--facts", "invoices.csv", "--token", "open sesame, please")
	s.asof("impact", "invoices.csv", "accounts", "--time", "invoiced_at", "--by", "plan", "--sum", "amount", "--allow-unmatched", "--html", "impact.html")
	s.write("twice.csv", "id,name\n"+script+",a\n"+script+",b\n")
	if s.command("track", "twice.csv", "--as", "accounts", "--at", "2026-04-01").Run() == nil {
		t.Fatal("the run should have been refused")
	}
	report := "file://" + filepath.ToSlash(filepath.Join(s.folder, "impact.html"))

	signIn(b, site)
	seeHealth(b)
	useTheTable(b)
	followAKey(b)
	compareDates(b)
	measureImpact(b)
	b.do(chromedp.Navigate(report))
	expectImpact(b)
	b.expect(`document.querySelectorAll("script, [src], [href]:not([href^='#'], [href^='data:'])").length`, "0")

	b.do(chromedp.EmulateViewport(360, 700))
	for _, address := range []string{
		site, site + "runs?history=accounts", site + "table?history=accounts&at=2026-01-01", site + "search?history=accounts&search=script", site + "timeline?history=accounts&key=2",
		site + "changes?history=accounts&from=2026-01-01", site + "table?history=<img src=x onerror=window.ran=4>", site + impactOfInvoices, report,
	} {
		b.do(chromedp.Navigate(address))
		if faults := b.value(`[window.ran, document.querySelectorAll("body :is(script, img)").length, document.documentElement.scrollWidth > 360]`); faults != ",0,false" {
			t.Errorf("%s ran a script, made an element of a text, or is wider than the screen: %s", address, faults)
		}
	}
	for scheme, ink := range map[string]string{"light": "rgb(27, 36, 48)", "dark": "rgb(230, 234, 240)"} {
		b.prefer(scheme)
		b.expect(`[getComputedStyle(document.body).color, getComputedStyle(document.querySelector(".bars text")).fill]`, ink+","+ink)
	}
}

func signIn(b browser, site string) {
	b.do(chromedp.Navigate(site))
	b.load(chromedp.SendKeys(css("[name=token]"), "open sesame"+kb.Enter))
	b.shows("[role=alert]", "That is not the token.")
	b.load(chromedp.SendKeys(css("[name=token]"), "open sesame, please"+kb.Enter))
}

func seeHealth(b browser) {
	b.shows("h2", "accounts needs attention;")
	b.shows(".concern", "1 run refused since the last")
	b.shows(".concern small", script)
	b.load(chromedp.Click(css(`main a[href^="./runs"]`)))
	b.expect(`document.querySelector(".days .refused").title`, "2026-04-01: 1 run refused")
	b.expect(`document.querySelectorAll(".days .hole[title^='2026-01']").length + " days"`, "30 days")
	b.shows("tbody .badge", "refused;recorded;recorded;created;")
	b.load(chromedp.Click(css(`header a[href^="./table"]`)))
}

func useTheTable(b browser) {
	b.shows("[role=status]", "123 rows now")
	b.do(chromedp.Focus(css("[type=range]")), chromedp.KeyEvent(kb.Home), chromedp.KeyEvent(kb.ArrowRight))
	b.shows("[role=status]", "123 rows on 2026-01-02")
	b.shows("tbody td", "1;Nordwind;free;0.00;007;2;<script>window.ran=1</script>;"+script+";")
	b.load(chromedp.Click(css("[rel=next]")))
	b.shows(".pager span", "51–100 of 123")

	b.do(chromedp.SendKeys(css(`[name="where.fee"]`), ">4"))
	b.shows("[role=status]", "2 rows")
	b.do(chromedp.KeyEvent("9")) // the field has kept the focus
	b.shows("[role=status]", "1 row on")
	b.do(chromedp.KeyEvent("x"))
	b.shows("[role=alert]", "fee holds numbers")
	b.do(chromedp.KeyEvent(kb.Backspace + kb.Backspace))
	b.shows("[role=status]", "2 rows")
	b.expect("location.search", "?history=accounts&at=2026-01-02&where.fee=%3E4")
	b.load(chromedp.Click(css(`th a[href*="sort=fee"]`)))
	b.shows("tbody td:first-child", "3;2;")
}

func followAKey(b browser) {
	b.load(chromedp.Focus(css("tbody a")), chromedp.KeyEvent(kb.Enter))
	b.shows(".answer", "On 2026-01-02")
	b.shows(".events .badge", "returned;deleted;new;")
	b.load(chromedp.SendKeys(css("[name=search]"), "nordw"+kb.Enter))
	b.load(chromedp.Click(css("tbody a")))
	b.shows(".lane > span", "name;plan;fee;<i>code</i>;")
	b.shows(".bar", "Nordwind;Nordwind Logistik;free;team;business;")
	b.expect(`[...document.querySelectorAll(".lane:nth-of-type(3) .bar")].slice(0, 2).map(e => e.getBoundingClientRect().width).reduce((a, b) => Math.round(31 * b / a)) + " days"`, "28 days")
	b.do(chromedp.SendKeys(css("#at"), "2026-02-14"))
	b.shows(".answer dd", "Nordwind;team;49.00;")
}

func compareDates(b browser) {
	b.load(chromedp.Click(css(`header a[href^="./changes"]`)))
	b.do(chromedp.SetValue(css("#from"), "2026-01-01"), chromedp.SendKeys(css("#to"), "2026-02-01"))
	b.shows(".tiles a", "3 in all;0 added;2 changed;1 deleted;")
	b.shows("del", script)
	b.load(chromedp.Click(css(`.chips a[href*="column=fee"]`)))
	b.shows(".events dd", "free → team;0.00 → 49.00;")
	b.expect(`document.querySelectorAll(".events li").length`, "1")
}

func measureImpact(b browser) {
	b.load(chromedp.Click(css(`header a[href^="./impact"]`)))
	b.load(chromedp.Click(css("button")))
	expectImpact(b)
}

func expectImpact(b browser) {
	b.shows(".headline", "39.75%")
	b.shows("tbody tr > *", script+";100;0;-100;")
	b.shows(".bars text", "<script>window.ran=2</scri…;")
	b.shows(".flows title", "team → business: 49;free → business: 10;")
}
