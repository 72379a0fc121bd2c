import org.apache.spark.sql.SparkSession;

/**
 * Answers each SQL statement with its rows, as a JSON array of objects. System properties such as
 * {@code -Dspark.sql.extensions} configure the session.
 */
public final class SparkSql {
  private SparkSql() {}

  public static void main(String[] args) {
    SparkSession spark = session();
    Requests.serve(sql -> spark.sql(sql).toJSON().collectAsList().toString());
  }

  static SparkSession session() {
    return SparkSession.builder()
        .master(System.getProperty("spark.master", "local[*]"))
        .config("spark.ui.enabled", false)
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.log.level", "WARN")
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.sql.shuffle.partitions", Runtime.getRuntime().availableProcessors())
        .getOrCreate();
  }
}
