package dev.slotless.sink.postgres;

import java.sql.SQLException;

/** For the tests of other packages, which cannot create a {@link DestinationException}. */
public final class SampleFailures {
    private SampleFailures() {}

    public static DestinationException withState(String sqlState) {
        return new DestinationException(new SQLException("the server's answer", sqlState));
    }
}
