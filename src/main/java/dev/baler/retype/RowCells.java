package dev.baler.retype;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baler.schema.Cells;
import dev.baler.schema.Column;
import dev.baler.schema.ColumnType.Kind;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Gives the values of rows to an encoder, unchanged. */
final class RowCells {
  /** A column, with its number in {@link Cells}. */
  private record Node(String name, Kind kind, int number, List<Node> children) {}

  private final List<Node> top;
  private int numbered;

  RowCells(List<Column> columns) {
    top = number(columns);
  }

  void write(Members row, Cells cells) {
    writeMembers(row, top, cells);
  }

  private List<Node> number(List<Column> columns) {
    List<Node> nodes = new ArrayList<>();
    for (Column column : columns) {
      int own = numbered++;
      nodes.add(
          new Node(column.name(), column.type().kind(), own, number(column.type().children())));
    }
    return nodes;
  }

  private static void writeMembers(Members struct, List<Node> nodes, Cells cells) {
    for (Node node : nodes) {
      write(struct.values().get(node.name()), node, cells);
    }
  }

  private static void write(@Nullable Object value, Node node, Cells cells) {
    if (value == null) {
      return;
    }
    int column = node.number();
    switch (node.kind()) {
      case STRUCT -> {
        cells.beginStruct(column);
        writeMembers((Members) value, node.children(), cells);
      }
      case LIST -> writeList((Elements) value, node, cells);
      case MAP -> writeMap((Members) value, node, cells);
      case INT, LONG, DATE, TIMESTAMP, TIMESTAMP_NTZ -> cells.putLong(column, (Long) value);
      case FLOAT, DOUBLE -> cells.putDouble(column, (Double) value);
      case BOOLEAN -> cells.putBoolean(column, (Boolean) value);
      case DECIMAL -> cells.putDecimal(column, (BigDecimal) value);
      case STRING, JSON, BINARY ->
          cells.putBytes(column, (byte[]) value, 0, ((byte[]) value).length);
    }
  }

  private static void writeList(Elements list, Node node, Cells cells) {
    cells.beginRepeated(node.number(), list.values().size());
    for (Object element : list.values()) {
      cells.beginElement(node.number());
      write(element, node.children().get(0), cells);
    }
  }

  private static void writeMap(Members map, Node node, Cells cells) {
    cells.beginRepeated(node.number(), map.values().size());
    for (Map.Entry<String, @Nullable Object> entry : map.values().entrySet()) {
      byte[] key = entry.getKey().getBytes(UTF_8);
      cells.beginEntry(node.number(), key, 0, key.length);
      write(entry.getValue(), node.children().get(0), cells);
    }
  }
}
