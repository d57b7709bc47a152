package dev.drover.it.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

/** A cluster's web console, as one person uses it. */
public record Console(Browser browser, String url) {
    public void signIn(Api as) {
        browser.open(url + "/#login=" + as.post("/v1/logins").get("token").asText());
        browser.awaitText("#bar", "live", as.get("/v1/whoami").get("name").asText());
    }

    public void visit(String address, String... expected) {
        browser.page.evaluate("address => { location.hash = address }", "#/" + address);
        browser.awaitText("main", expected);
    }

    /** Visits a page, which must show no fault, and takes its picture. */
    public void look(String picture, String address, String... expected) {
        visit(address, expected);
        browser.photograph(picture);
        assertThat(browser.texts(".problem")).isEmpty();
        assertThat(browser.texts("main").get(0)).doesNotContain("undefined", "NaN", "[object", "null");
    }

    /** Presses a button within that part of the page, fills in its dialog, and waits until that has been accepted. */
    public void ask(String within, String button, String... namesAndTexts) {
        browser.click(within + " button", button);
        browser.fill(namesAndTexts);
        browser.page.locator("dialog button.primary, dialog button.danger").click();
        Site.eventually()
                .untilAsserted(() -> assertThat(browser.texts("dialog")).isEmpty());
    }

    /** Presses a button, fills in its dialog, and leaves it once it shows that refusal. */
    public void refused(String refusal, String button, String... namesAndTexts) {
        browser.click("main button", button);
        browser.fill(namesAndTexts);
        browser.page.locator("dialog button.primary").click();
        browser.awaitText("dialog .problem", refusal);
        browser.click("dialog button", "Go back");
    }

    /** Nothing has been thrown or blocked, and nothing fetched from any other machine. */
    public void assertSound() {
        List<String> faults = List.copyOf(browser.faults);
        browser.faults.clear();
        assertThat(faults).isEmpty();
        assertThat(browser.requests).allMatch(request -> request.matches("(blob:)?https?://127\\.0\\.0\\.1:.*"));
    }
}
