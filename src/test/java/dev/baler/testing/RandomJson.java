package dev.baler.testing;

import java.util.List;
import java.util.Random;
import java.util.StringJoiner;

/**
 * Seeded events that are as untidy as JSON allows. Keys come from a small set, so that they meet
 * again with other types, in other cases, and twice in one object.
 */
public final class RandomJson {
  private static final List<String> COMMON_KEYS = List.of("a", "b", "c", "v", "list");

  /** As JSON spells them, without the quotes. */
  private static final List<String> ODD_KEYS =
      List.of(
          "A",
          "V",
          "",
          " ",
          "a b",
          "a.b",
          "a/b",
          "a\\/b",
          "~",
          "~1",
          "\\u0061",
          "0",
          "*",
          "é",
          "É",
          "日本",
          "q\\\"q",
          "back\\\\",
          "tab\\t",
          "nul\\u0000",
          "a[]",
          "element",
          "long",
          "dt",
          "DT",
          "_time",
          "_Rescued",
          "_file",
          "v__string",
          "v__long",
          "a__list",
          "__struct",
          "userId",
          "user_id",
          "k".repeat(300));

  private static final List<String> ODD_STRINGS =
      List.of(
          "",
          "null",
          "7",
          "}{",
          "\\\"",
          "\\\\",
          "\\n\\r\\t",
          "\\u0000",
          "é",
          "\\u00e9",
          "😀",
          "\\ud83d\\ude00",
          "long ".repeat(30),
          "語".repeat(40));

  private static final List<String> ODD_NUMBERS =
      List.of(
          "0",
          "-0",
          "-0.0",
          "1.0",
          "1e2",
          "1E-2",
          "0e999",
          "0.30000000000000004",
          "4.9e-324",
          "1.7976931348623157e308",
          "1e999",
          "-1e999",
          "1e-999",
          "9007199254740992",
          "9007199254740993",
          "-9007199254740993",
          "9223372036854775807",
          "-9223372036854775808",
          "9223372036854775808",
          "18446744073709551615");

  private enum Sort {
    STRING,
    INTEGER,
    NUMBER,
    BOOLEAN,
    NULL,
    OBJECT,
    ARRAY
  }

  private final Random random;
  private final int maxDepth;

  /** Events have up to four levels of objects and arrays below the top. */
  public RandomJson(long seed) {
    random = new Random(seed);
    maxDepth = 1 + random.nextInt(4);
  }

  /** One object, on one line. */
  public String event() {
    return object(0);
  }

  private String object(int depth) {
    StringJoiner members = new StringJoiner(random.nextInt(8) == 0 ? " , " : ",", "{", "}");
    for (int i = random.nextInt(depth == 0 ? 8 : 4); i > 0; i--) {
      String key = pick(random.nextInt(4) == 0 ? ODD_KEYS : COMMON_KEYS);
      members.add('"' + key + "\":" + value(sort(depth), depth));
    }
    return members.toString();
  }

  /** Mostly of one sort, down to the bottom of its inner arrays; sometimes mixed. */
  private String array(int depth, int innerArrays, Sort bottom) {
    StringJoiner elements = new StringJoiner(",", "[", "]");
    for (int i = random.nextInt(20) == 0 ? 12 : random.nextInt(4); i > 0; i--) {
      int oddity = random.nextInt(30);
      if (oddity < 4) {
        elements.add(oddity == 0 ? value(sort(depth), depth) : "null");
      } else {
        elements.add(
            innerArrays > 0 ? array(depth, innerArrays - 1, bottom) : value(bottom, depth));
      }
    }
    return elements.toString();
  }

  private Sort sort(int depth) {
    int sorts =
        depth < maxDepth ? Sort.values().length + 2 : List.of(Sort.values()).indexOf(Sort.OBJECT);
    int choice = random.nextInt(sorts);
    return Sort.values()[choice < Sort.values().length ? choice : choice - 2];
  }

  private String value(Sort sort, int depth) {
    boolean odd = random.nextInt(5) == 0;
    return switch (sort) {
      case STRING -> '"' + (odd ? pick(ODD_STRINGS) : "s" + random.nextInt(50)) + '"';
      case INTEGER -> Long.toString(odd ? random.nextLong() : random.nextInt(100) - 50L);
      case NUMBER -> odd ? pick(ODD_NUMBERS) : Double.toString(random.nextGaussian() * 100);
      case BOOLEAN -> Boolean.toString(random.nextBoolean());
      case NULL -> "null";
      case OBJECT -> object(depth + 1);
      case ARRAY -> array(depth + 1, odd ? 1 + random.nextInt(2) : 0, sort(depth + 1));
    };
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
