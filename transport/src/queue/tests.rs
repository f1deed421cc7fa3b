use std::time::Duration;

use exam_testkit::http::free_port;
use exam_testkit::services::Rabbit;
use futures::FutureExt;
use serde_json::Value;

use super::*;

const WORK: &str = "exam.work";
const DEAD: &str = "exam.dead";

async fn with_queues(queue: Queue) -> Queue {
    queue.declare(DEAD, None).await.unwrap();
    queue.declare(WORK, Some(DEAD)).await.unwrap();
    queue
}

async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(120), future).await.expect("it never happened")
}

async fn depth_becomes(queue: &Queue, name: &str, expected: Option<(u32, u32)>) {
    soon(async {
        while queue.depth(name).await.unwrap().map(|depth| (depth.ready, depth.consumers))
            != expected
        {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    })
    .await;
}

/// What both kinds of queue must do.
mod contract {
    use super::*;

    pub async fn prefetch_bounds_what_is_unsettled(queue: Queue) {
        queue.publish(WORK, &[1, 2, 3]).await.unwrap();
        let mut consumer = queue.consume::<u32>(WORK, 2).await;
        let (first, second) = (consumer.next().await.unwrap(), consumer.next().await.unwrap());
        assert_eq!((first.message, second.message), (1, 2));
        depth_becomes(&queue, WORK, Some((1, 1))).await;
        assert!(consumer.next().now_or_never().is_none());
        first.ack().now_or_never().expect("an acknowledgement never waits");
        assert_eq!(consumer.next().await.unwrap().message, 3);
    }

    pub async fn only_failures_use_up_deliveries(queue: Queue) {
        queue.publish(WORK, &[7]).await.unwrap();
        let mut consumer = queue.consume::<u32>(WORK, 1).await;
        for copies in 0..2 * DELIVERY_LIMIT {
            let delivery = consumer.next().await.unwrap();
            assert_eq!((delivery.is_repeat(), delivery.was_abandoned()), (copies > 0, false));
            delivery.hand_back().await;
        }
        for failures in 0..=DELIVERY_LIMIT {
            assert_eq!(consumer.next().await.unwrap().was_abandoned(), failures > 0);
        }
        assert_eq!(queue.consume::<u32>(DEAD, 1).await.next().await.unwrap().message, 7);
    }

    pub async fn a_dropped_consumer_costs_its_messages_nothing(queue: Queue) {
        queue.publish(WORK, &[1, 2]).await.unwrap();
        let held = queue.consume::<u32>(WORK, 2).await.next().await.unwrap();
        for _ in 0..=DELIVERY_LIMIT {
            let unread = queue.consume::<u32>(WORK, 1).await;
            tokio::time::sleep(Duration::from_millis(20)).await;
            drop(unread);
            while queue.depth(WORK).await.unwrap().unwrap().ready == 0 {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        }
        assert!(!held.is_stale());
        held.ack().await;
        depth_becomes(&queue, WORK, Some((1, 0))).await;
        assert_eq!(queue.consume::<u32>(WORK, 1).await.next().await.unwrap().message, 2);
    }

    pub async fn an_unreadable_message_is_set_aside(queue: Queue) {
        queue.publish(WORK, &[Value::from("junk"), 1.into()]).await.unwrap();
        let mut consumer = queue.consume::<u32>(WORK, 1).await;
        assert_eq!(consumer.next().await.unwrap().message, 1);
        assert_eq!(queue.consume::<Value>(DEAD, 1).await.next().await.unwrap().message, "junk");
    }

    pub async fn a_deleted_queue_is_gone_for_everyone(queue: Queue) {
        queue.publish(WORK, &[1]).await.unwrap();
        let mut consumer = queue.consume::<u32>(WORK, 1).await;
        let held = consumer.next().await.unwrap();
        queue.delete(WORK).await.unwrap();
        queue.delete(WORK).await.unwrap();
        assert!(consumer.next().await.is_none() && held.is_stale());
        assert!(queue.consume::<u32>(WORK, 1).await.next().await.is_none());
        let (gone, present) =
            tokio::join!(queue.publish(WORK, &[1; 50]), queue.publish(DEAD, &[1; 50]));
        assert_eq!((gone, present), (Err(QueueError::Gone(WORK.into())), Ok(())));
        assert_eq!(queue.depth(WORK).await, Ok(None));
    }

    pub async fn a_broadcast_reaches_each_subscriber_of_its_topic(queue: Queue) {
        let subscriptions =
            [queue.subscribe::<u32>("exam.one").await, queue.subscribe("exam.one").await];
        queue.broadcast("exam.other", &1).await;
        queue.broadcast("exam.one", &"junk").await;
        queue.broadcast("exam.one", &2).await;
        for mut subscription in subscriptions {
            assert_eq!(subscription.next().await, 2);
        }
    }
}

macro_rules! on_both {
    ($($name:ident),* $(,)?) => {
        mod in_process {
            use super::*;
            $(#[tokio::test]
            async fn $name() {
                soon(contract::$name(with_queues(Queue::in_process()).await)).await;
            })*
        }
        mod through_services {
            use super::*;
            $(#[tokio::test]
            #[ignore = "needs RabbitMQ"]
            async fn $name() {
                let queue = Queue::connect(&Rabbit::shared().vhost().url).await.unwrap();
                soon(contract::$name(with_queues(queue).await)).await;
            })*
        }
    };
}

on_both!(
    prefetch_bounds_what_is_unsettled,
    only_failures_use_up_deliveries,
    a_dropped_consumer_costs_its_messages_nothing,
    an_unreadable_message_is_set_aside,
    a_deleted_queue_is_gone_for_everyone,
    a_broadcast_reaches_each_subscriber_of_its_topic,
);

#[tokio::test]
async fn a_failed_first_connection_is_reported_without_the_password() {
    let port = free_port();
    let error = Queue::connect(&format!("amqp://me:hunter2@127.0.0.1:{port}")).await.err().unwrap();
    assert!(
        matches!(&error, QueueError::Unreachable { broker, .. } if *broker == format!("amqp://127.0.0.1:{port}"))
    );
    assert!(!format!("{error:?}").contains("hunter2"));
    for malformed in [
        "amqp://127.0.0.1:1/hunter2@127.0.0.1",
        "me:hunter2@127.0.0.1",
        "amqp://me:hunter2#@127.0.0.1",
        "hunter2",
    ] {
        let error = Queue::connect(malformed).await.err().unwrap();
        assert!(
            matches!(error, QueueError::Address(_)) && !format!("{error:?}").contains("hunter2"),
            "{error}"
        );
    }
}

mod services {
    use super::*;

    #[tokio::test]
    #[ignore = "needs RabbitMQ"]
    async fn a_lock_has_one_holder() {
        let queue = Queue::connect(&Rabbit::shared().vhost().url).await.unwrap();
        let lock = queue.try_lock("one").await.unwrap().unwrap();
        assert!(queue.try_lock("one").await.unwrap().is_none());
        assert!(queue.try_lock(&"long".repeat(100)).await.unwrap().is_some());
        drop(lock);
        while queue.try_lock("one").await.unwrap().is_none() {}
    }

    #[tokio::test]
    #[ignore = "needs RabbitMQ"]
    async fn tls_needs_the_right_authority_name_and_password() {
        let rabbit = Rabbit::shared();
        let url = rabbit.vhost().tls_url;
        let trusting = format!("{url}?cacertfile={}", rabbit.authority());
        for (wrong, cause) in [
            (url, "cacertfile=PATH"),
            (trusting.replace("127.0.0.1", "localhost"), "not valid for name"),
            (trusting.replace(Rabbit::PASSWORD, "hunter2"), "ACCESS_REFUSED"),
        ] {
            let error = Queue::connect(&wrong).await.err().unwrap().to_string();
            assert!(
                error.contains(cause)
                    && !error.contains("hunter2")
                    && !error.contains(Rabbit::PASSWORD),
                "{error}"
            );
        }
        contract::prefetch_bounds_what_is_unsettled(
            with_queues(Queue::connect(&trusting).await.unwrap()).await,
        )
        .await;
    }

    #[tokio::test]
    #[ignore = "needs RabbitMQ"]
    async fn a_message_can_be_held_past_the_brokers_consumer_timeout() {
        let queue = with_queues(Queue::connect(&Rabbit::shared().vhost().url).await.unwrap()).await;
        queue.publish(WORK, &[1]).await.unwrap();
        let mut consumer = queue.consume::<u32>(WORK, 1).await;
        let held = consumer.next().await.unwrap();
        tokio::time::sleep(Duration::from_secs(4)).await;
        assert!(!held.is_stale());
    }

    #[tokio::test]
    #[ignore = "needs RabbitMQ"]
    async fn an_abandoned_queue_expires_and_one_in_use_does_not() {
        let mut broker = Broker::connect(&Rabbit::shared().vhost().url).await.unwrap();
        broker.expiry = Duration::from_secs(4);
        let queue = Queue(Backend::Broker(broker.into()));
        queue.declare(DEAD, None).await.unwrap();
        let _in_use = queue.consume::<u32>(DEAD, 1).await;
        queue.declare(WORK, Some(DEAD)).await.unwrap();
        while soon(queue.publish(WORK, &[1])).await.is_ok() {
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
        depth_becomes(&queue, DEAD, Some((0, 1))).await;
    }

    #[tokio::test]
    #[ignore = "needs RabbitMQ"]
    async fn queues_that_end_under_their_consumers_disturb_no_other() {
        let url = Rabbit::shared().vhost().url;
        let (coordinator, worker) = (
            with_queues(Queue::connect(&url).await.unwrap()).await,
            Queue::connect(&url).await.unwrap(),
        );
        coordinator.publish(WORK, &[1]).await.unwrap();
        let mut consumer = worker.consume::<u32>(WORK, 1).await;
        let held = consumer.next().await.unwrap();
        for round in 0..30 {
            let name = format!("exam.brief.{round}");
            coordinator.declare(&name, Some(DEAD)).await.unwrap();
            let (leaving, mut staying) =
                (worker.consume::<u32>(&name, 1).await, worker.consume::<u32>(&name, 1).await);
            let leave = async {
                tokio::time::sleep(Duration::from_millis(round % 6)).await;
                drop(leaving);
            };
            tokio::join!(coordinator.delete(&name), leave).0.unwrap();
            assert!(soon(staying.next()).await.is_none());
        }
        assert!(!held.is_stale());
    }

    #[tokio::test]
    #[ignore = "needs RabbitMQ"]
    async fn a_missing_permission_is_reported() {
        let queue = Queue::connect(&Rabbit::shared().vhost().url).await.unwrap();
        let error = soon(queue.declare("not.ours", None)).await.unwrap_err();
        assert!(
            matches!(&error, QueueError::Refused { cause, .. } if cause.contains("ACCESS_REFUSED")),
            "{error}"
        );
    }

    #[tokio::test(flavor = "multi_thread")]
    #[ignore = "needs RabbitMQ"]
    async fn everything_goes_on_after_the_broker_is_killed() {
        let mut rabbit = Rabbit::start();
        let queue = with_queues(Queue::connect(&rabbit.vhost().url).await.unwrap()).await;
        let lock = queue.try_lock("one").await.unwrap().unwrap();
        let mut subscription = queue.subscribe::<u32>("exam.topic").await;
        let mut consumer = queue.consume::<u32>(WORK, 2).await;
        queue.publish(WORK, &[1]).await.unwrap();
        let held = consumer.next().await.unwrap();

        tokio::time::sleep(2 * amqp::INFANCY).await;
        queue.declare("exam.young", None).await.unwrap();
        rabbit.kill();
        let publisher = queue.clone();
        let published = tokio::spawn(async move { publisher.publish(WORK, &[2]).await });
        rabbit.start_again();
        soon(published).await.unwrap().unwrap();

        depth_becomes(&queue, "exam.young", None).await;
        assert!(held.is_stale() && queue.is_connected());
        let (first, second) =
            (soon(consumer.next()).await.unwrap(), soon(consumer.next()).await.unwrap());
        assert_eq!(first.message + second.message, 3);
        soon(async {
            while tokio::time::timeout(Duration::from_millis(100), subscription.next())
                .await
                .is_err()
            {
                queue.broadcast("exam.topic", &1).await;
            }
        })
        .await;
        // Its holder has taken the lock again, or learns that this call was quicker.
        if let Some(_usurper) = queue.try_lock("one").await.unwrap() {
            soon(lock.lost()).await;
        }
    }
}
