package dev.baler.send;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import dev.baler.send.Piece.Place;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Posts the batches of one file in order, and reports bad input by its place in that file. */
final class Upload {
  private static final Pattern PLACE = Pattern.compile("line (\\d{1,18}), column (\\d{1,18})");

  /** What a piece's place counts. */
  enum Counting {
    LINES,
    /** Rows of a file of rejected records; the lines within a payload mean nothing there. */
    ROWS
  }

  private final String name;
  private final Counting counting;
  private final Client client;
  private final Report report;

  /** A digest of the file's identity, and of every batch so far. */
  private HashCode history;

  private long lastLineSent;

  /**
   * @param identity the same in any run that should add nothing to this one
   */
  Upload(String name, Counting counting, String identity, Client client, Report report) {
    this.name = name;
    this.counting = counting;
    this.client = client;
    this.report = report;
    history = Hashing.sha256().hashString(identity, UTF_8);
  }

  void send(Batch batch) {
    byte[] body = batch.body();
    history = Hashing.sha256().newHasher().putBytes(history.asBytes()).putBytes(body).hash();
    send(batch, body, history.toString());
    lastLineSent = batch.last().line();
  }

  void skip(Place place, String reason) {
    report.unsent(where(place.line()) + ": not sent: " + reason);
  }

  /** For a message about a failure. */
  String extent() {
    return lastLineSent == 0
        ? "No batch of " + name + " was confirmed"
        : "Sent up to "
            + where(lastLineSent)
            + ", which a second run within dedupe-window will not repeat";
  }

  /** A batch that is too large for this gateway goes in halves, each under a key of its own. */
  private void send(Batch batch, byte[] body, String key) {
    Answer answer = client.post(body, key);
    if (answer.isStored()) {
      report.count(answer);
      complain(batch, answer);
    } else if (batch.pieces().size() == 1) {
      skip(batch.first(), "the gateway answered " + answer.describe());
    } else {
      List<Batch> halves = batch.halves();
      send(halves.get(0), halves.get(0).body(), key + "a");
      send(halves.get(1), halves.get(1).body(), key + "b");
    }
  }

  private void complain(Batch batch, Answer answer) {
    for (JsonNode error : answer.errors()) {
      report.complain(describe(batch, error));
    }
    long more = answer.rejected() - answer.errors().size();
    if (more > 0) {
      report.complain(
          "%s: %s more rejected, up to %s".formatted(name, more, where(batch.last().line())));
    }
  }

  /** The places in a message are the request's, and have to become the file's. */
  private String describe(Batch batch, JsonNode error) {
    Batch.Spot spot = batch.locate(error.path("line").asLong());
    Matcher message = PLACE.matcher(error.path("message").asText());
    return switch (counting) {
      case LINES ->
          where(spot.lineInFile()) + ": " + message.replaceFirst(at -> inFile(batch, at, spot));
      case ROWS ->
          where(spot.piece().place().line()) + ": " + message.replaceFirst("in its payload");
    };
  }

  private static String inFile(Batch batch, MatchResult place, Batch.Spot valueStart) {
    Batch.Spot spot = batch.locate(Long.parseLong(place.group(1)));
    String column = "column " + spot.columnInFile(Long.parseLong(place.group(2)));
    return spot.lineInFile() == valueStart.lineInFile()
        ? column
        : "line " + spot.lineInFile() + ", " + column;
  }

  private String where(long line) {
    return name + (counting == Counting.ROWS ? " row " : ":") + line;
  }
}
