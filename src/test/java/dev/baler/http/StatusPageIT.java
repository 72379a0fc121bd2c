package dev.baler.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baler.testing.Baler;
import dev.baler.testing.Browser;
import dev.baler.testing.Program;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Drives the page in Chromium, and leaves screenshots in {@code target/screenshots}. */
class StatusPageIT {
  private static final String MARKUP = "<img src=x onerror=document.title='run'>";
  private static final int DESKTOP = 1120;
  private static final int PHONE = 360;

  private static Browser browser;

  private final Random random = new Random(1);

  @BeforeAll
  static void startTheBrowser() throws IOException {
    browser = new Browser();
  }

  @AfterAll
  static void stopTheBrowser() throws IOException {
    if (browser != null) {
      browser.close();
    }
  }

  @Test
  void itShowsEachStreamAndKeepsProducersTextAsText() throws IOException {
    String settings =
        """
        baler:
          streams:
            clicks: {target-file-size: 1M}
            orders: {time-field: placed, on-bad-time: reject, max-records: 700, target-file-size: 16M}
        """;
    try (Baler baler = Baler.with(settings).start()) {
      for (int batch = 0; batch < 8; batch++) {
        baler.post("clicks", lines(20_000, this::click));
      }
      baler.flush("clicks");
      baler.post("clicks", lines(9_000, this::click));
      baler.post("orders", lines(1_500, this::order));
      baler.flush("orders");
      baler.post(
          "orders",
          "{\"placed\":\"2026-01-15\",\"total\":\"12.50\",\"<script>\":[1,\"a\"]}\n".repeat(14));
      baler.post("orders", "{\"placed\":\"" + MARKUP + "\"}\n{\"id\": 7,\n");
      baler.flush("orders");

      open(baler);
      await("#verdict", "orders needs attention");
      assertThat(browser.texts(".name")).containsExactly("orders See advice", "clicks Healthy");

      String clicks = "[data-key=clicks] ";
      long fullFiles = baler.state("clicks").at("/files/byTrigger/size").asLong();
      assertThat(fullFiles).isGreaterThan(2);
      assertThat(Long.parseLong(browser.texts(clicks + ".target .count").get(0)))
          .isBetween(fullFiles, fullFiles + 1);
      assertThat(browser.texts(clicks + ".target .tick")).containsExactly("1M");
      assertThat(browser.texts(clicks + ".value"))
          .endsWith("9,000", "160K", "0")
          .first()
          .isNotEqualTo("0");

      String orders = "[data-key=orders] ";
      assertThat(browser.texts(orders + ".notice"))
          .singleElement()
          .asString()
          .contains("files are small", "max-records");
      assertThat(browser.texts(orders + "tbody tr"))
          .contains("total long total__string string 14 –", "<script> string – 14");
      assertThat(browser.texts(orders + ".rejects li"))
          .satisfiesExactly(
              newest -> assertThat(newest).startsWith("invalid_json line 2").contains("http, "),
              older -> assertThat(older).startsWith("bad_time").contains("<img src=x onerror="));
      assertThat(
              browser.script("return document.querySelectorAll('main script, img').length").asInt())
          .isZero();
      assertThat(browser.console()).isEmpty();
      assertThat(browser.script("return performance.getEntriesByType('resource').map(r => r.name)"))
          .isNotEmpty()
          .allMatch(url -> url.asText().equals(baler.url() + "/v1/streams"));
      looksRightEverywhere("streams");

      // What the reader has unfolded outlasts a refresh, and no name is too long for a phone.
      browser.click(orders + ".more summary");
      String longName = "long".repeat(50);
      baler.post("orders", "{\"placed\":\"2026-01-15\",\"" + longName + "\":1}");
      baler.flush("orders");
      refresh();
      await(orders + ".more .code", longName);
      looksRightEverywhere("unfolded");
    }
  }

  @Test
  void fromATokenToTheFirstEventAndAnOutage() throws IOException {
    String settings =
        """
        baler:
          auth: {tokens: {web: {token: s3cret, streams: [signups], admin: true}}}
          streams: {signups: {}, private: {}}
        """;
    try (Baler baler = Baler.with(settings).start()) {
      assertThat(baler.get("/").headers().firstValue("Content-Security-Policy").orElseThrow())
          .startsWith("default-src 'none'; script-src 'sha256-")
          .doesNotContain("unsafe");
      open(baler);
      await("h2", "This gateway needs a token");
      signIn("wrong");
      await("#refusal", "The bearer token is not one of those in baler.auth.tokens.");
      looksRightEverywhere("token");

      signIn("s3cret");
      await("h2", "No events yet");
      assertThat(browser.texts(".name")).containsExactly("signups Idle");
      looksRightEverywhere("empty");

      // The commands work as they are shown.
      String commands =
          browser
              .script(
                  "return [...document.querySelectorAll('pre')].map(e => e.textContent).join('\\n')")
              .asText();
      assertThat(shell(commands)).contains("\"accepted\":1", "\"written\":1");

      // With a file where a folder must go, the stream fails. The page notices by itself.
      Files.createDirectories(baler.lake().resolve("_rejected"));
      Files.createFile(baler.lake().resolve("_rejected/signups"));
      baler.token("s3cret").post("signups", "not JSON");
      var unused = CompletableFuture.runAsync(() -> baler.flush("signups"));
      await(".name", "signups Failing");
      assertThat(browser.texts(".notice.bad"))
          .singleElement()
          .asString()
          .contains("_rejected/signups");
      looksRightEverywhere("failing");

      baler.kill();
      refresh();
      await("#verdict", "No answer from the gateway");
      assertThat(browser.texts("h2")).containsExactly("signups");
    }
  }

  private static void open(Baler baler) {
    browser.open(URI.create("about:blank"));
    var unused = browser.console();
    browser.emulate(DESKTOP, "light");
    browser.open(baler.url());
  }

  /** As on coming back to the tab, which saves waiting for the timer. */
  private static void refresh() {
    browser.script("document.dispatchEvent(new Event('visibilitychange'))");
  }

  private static void signIn(String token) {
    browser.type("#token", token);
    browser.click("#sign-in button");
  }

  private static String shell(String commands) throws IOException {
    ProcessBuilder shell = new ProcessBuilder("sh", "-ec", commands);
    shell.environment().put("TOKEN", "s3cret");
    shell.environment().put("no_proxy", "127.0.0.1");
    return Program.run(shell);
  }

  private static void await(String selector, String text) {
    Awaitility.await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofMillis(250))
        .untilAsserted(() -> assertThat(browser.texts(selector)).contains(text));
  }

  /** It follows the colour scheme, and never needs scrolling sideways. */
  private static void looksRightEverywhere(String name) throws IOException {
    for (int width : List.of(PHONE, DESKTOP)) {
      for (String scheme : List.of("dark", "light")) {
        browser.emulate(width, scheme);
        int red =
            browser
                .script("return +getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
                .asInt();
        assertThat(red < 128 ? "dark" : "light").isEqualTo(scheme);
        assertThat(browser.script("return document.documentElement.scrollWidth").asInt())
            .as("the width of %s", name)
            .isLessThanOrEqualTo(width);
        if (scheme.equals(width == PHONE ? "dark" : "light")) {
          browser.screenshot(Path.of("target/screenshots", name + "-" + width + ".png"));
        }
      }
    }
  }

  private static String lines(int count, IntFunction<String> event) {
    return IntStream.range(0, count).mapToObj(event).collect(Collectors.joining("\n"));
  }

  private String click(int number) {
    return "{\"session\":\"%s\",\"user\":%d,\"page\":\"/products/%d\",\"geo\":{\"country\":\"DE\"}}"
        .formatted(
            new UUID(random.nextLong(), random.nextLong()), random.nextInt(99_999), number % 50);
  }

  private String order(int number) {
    return "{\"id\":%d,\"placed\":\"2026-01-15\",\"total\":%d,\"<script>\":\"alert(1)\",\"currency\":\"EUR\",\"paid\":true,\"items\":[\"twine\"]}"
        .formatted(number, random.nextInt(500));
  }
}
