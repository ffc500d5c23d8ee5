package dev.slotless.it.harness.task;

import dev.slotless.cluster.ConnectorStatus;
import dev.slotless.cluster.Wait;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.connector.Task;
import org.slf4j.LoggerFactory;

/** A task's life on a thread of its own, on which a worker too calls {@code stop()}, even after a failed start. */
abstract class TaskDriver {
    private final Task task;
    private volatile ConnectorStatus.Part status = new ConnectorStatus.Part("UNASSIGNED", "", "");
    private volatile boolean stopping;
    private Thread thread;

    TaskDriver(Task task) {
        this.task = task;
    }

    static long millis() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }

    abstract void startTask();

    /** Returns once {@link #isStopping}. */
    abstract void runTask() throws Exception;

    final void start(String connector, int number) {
        thread = new Thread(() -> live(connector, number), connector + "-" + number);
        thread.setDaemon(true);
        thread.start();
    }

    private void live(String connector, int number) {
        TaskLogs.attribute(connector, "task-" + number);
        try {
            startTask();
            status = new ConnectorStatus.Part("RUNNING", "", "");
            runTask();
        } catch (Throwable e) {
            LoggerFactory.getLogger(TaskDriver.class).error("The task has failed", e);
            status = new ConnectorStatus.Part("FAILED", "", Utils.stackTrace(e));
        } finally {
            task.stop();
        }
    }

    final ConnectorStatus.Part status() {
        return status;
    }

    final boolean isStopping() {
        return stopping;
    }

    final void requestStop() {
        stopping = true;
    }

    final void awaitStop() {
        Wait.until(thread.getName() + " to stop", () -> !thread.isAlive());
    }
}
