package dev.slotless.bench;

import java.util.function.Function;

/** One contender between two fresh databases. */
record Trial(Origin origin, TableCopy copy, Carrier carrier) {
    /** Sets it up, checks after the work that the tables are equal, and takes it down. */
    static Sample run(Testbed testbed, Contender contender, Tuning tuning, Shape shape, Function<Trial, Sample> work) {
        try (Origin origin = new Origin(testbed, shape);
                TableCopy copy = origin.newCopy(testbed, contender);
                Carrier carrier = contender == Contender.LOGICAL
                        ? new Subscription(origin, copy)
                        : new ConnectorPair(testbed, contender, tuning, origin, copy)) {
            Sample sample = work.apply(new Trial(origin, copy, carrier));
            copy.awaitEqual();
            return sample;
        }
    }

    /** Returns when each table has been through its snapshot and has streamed a row. */
    void startStreaming() {
        origin.mark(-1);
        carrier.start();
        awaitArrival(-1);
        origin.mark(-2);
        awaitArrival(-2);
    }

    void awaitArrival(int id) {
        carrier.await("row " + id + " to arrive", copy.arrivalOf(id));
    }
}
