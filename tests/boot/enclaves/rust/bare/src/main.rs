//! A `no_std` program that uses each part of the crate. Its argument says what to try.

#![no_std]

extern crate alloc;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::hint::black_box;

use ringmaster::channel::{Channel, Sender};
use ringmaster::device::{self, Device};
use ringmaster::executor::{block_on, join, next_period, poll_once, timeout, until};
use ringmaster::io::{self, Buffer, File, TcpListener, TcpStream, UdpSocket};
use ringmaster::region::{self, Queue};
use ringmaster::task::{self, Lock};
use ringmaster::time::{self, Duration};
use ringmaster::{Error, Result, println, process};

async fn files() -> Result<()> {
    let bytes: Vec<u8> = (0..5003).map(|n| (n % 251) as u8).collect();
    io::create_dir("/tmp/folder").await?;
    File::create("/tmp/new").await?.write_all(&bytes).await?;
    io::rename("/tmp/new", "/tmp/folder/file").await?;
    let file = File::update("/tmp/folder/file").await?;
    let (mut copy, mut room) = (Vec::<u8>::new(), [0; 3000]);
    while let size @ 1.. = file.read(&mut room).await? {
        copy.extend(&room[..size]);
    }
    assert_eq!(copy, bytes);

    let mut buffer = Buffer::new(21).await?;
    buffer.extend_from_slice(b"abc")?;
    buffer.extend_from_slice(b"defghijklmnopqrstu")?;
    assert_eq!(buffer.extend_from_slice(b"v"), Err(Error::EMSGSIZE));
    let (written, buffer) = file.write_at(100, buffer).await;
    written.and(file.sync().await)?;
    let (read, buffer) = file.read_at(99, buffer).await;
    assert_eq!(read?, 21);
    assert_eq!(buffer.copy_to(3, &mut room), b"cdefghijklmnopqrst");
    assert_eq!(File::open("/tmp/new").await.err(), Some(Error::ENOENT));
    assert_eq!(File::open("/etc/inittab\0").await.err(), Some(Error::EINVAL));

    // More than there are entries, promises or arenas: each must be given back.
    for _ in 0..60 {
        File::open("/tmp/folder/file").await?.read(&mut room).await?;
    }
    Ok(())
}

async fn sockets() -> Result<()> {
    let address = ([127, 0, 0, 1], 7002).into();
    let listener = TcpListener::bind(address).await?;
    let (client, accepted) = join(TcpStream::connect(address), listener.accept()).await;
    let (client, (server, peer)) = (client?, accepted?);
    assert!(peer.ip().is_loopback());

    let mut room = [0; 16];
    let silence = timeout(Duration::from_millis(30), server.read(&mut room)).await;
    assert_eq!(silence, Err(Error::ETIMEDOUT));
    next_period().await;

    // A forgotten read stays in flight, and takes what comes, but never touches the slice.
    let mut forgotten = Box::pin(server.read(&mut room));
    for _ in 0..3 {
        assert!(poll_once(forgotten.as_mut()).is_pending());
        next_period().await;
    }
    core::mem::forget(forgotten);
    client.write_all(b"lost").await?;
    next_period().await;
    client.write_all(b"kept").await?;
    client.shutdown().await?;
    let (read, buffer) = server.read_buffer(Buffer::new(16).await?).await;
    assert_eq!((read?, room), (4, [0; 16]));
    assert_eq!(buffer.copy_to(0, &mut room), b"kept");
    assert_eq!(server.read(&mut room).await, Ok(0));

    let (sender, receiver) = (([0; 4], 0).into(), UdpSocket::bind(address).await?);
    UdpSocket::bind(sender).await?.send_to(buffer, address).await.0?;
    let (from, buffer) = receiver.recv_from(Buffer::new(16).await?).await;
    assert!(from?.ip().is_loopback());
    assert_eq!(buffer.copy_to(0, &mut room), b"kept");
    Ok(())
}

async fn tour() -> Result<()> {
    assert_eq!(process::var("GAIN"), Some("3"));
    assert_eq!(Device::open("uart0").err(), Some(Error::ENOENT));
    let pins = Device::open("gpio1")?;
    assert_eq!(pins.write(&[0x30, 0x10]), Ok(2));
    let mut levels = [0];
    assert_eq!((pins.read(&mut levels)?, levels[0] & 0x30), (1, 0x10));
    time::set_alarm(Some(time::now() + Duration::from_millis(20)));
    assert!(time::wait_event(None).signal);

    let (answers, mut room) = (Channel::open("answers")?, [0; 8]);
    let (size, sender) = until(|| {
        let message = answers.receive(&mut room).unwrap()?;
        Some((message.bytes.len(), message.sender))
    })
    .await;
    assert_eq!(&room[..size], itoa::Buffer::new().format(42).as_bytes());
    assert_eq!(Ok(sender), Sender::named("sender"));
    assert!(Vec::<u8>::new().try_reserve(1 << 20).is_err());

    files().await?;
    sockets().await?;
    assert!(time::stats().jobs > 60);
    println!("bare: toured");
    Ok(())
}

fn tasks() -> Result<()> {
    static SUM: Lock<u32> = Lock::new("sum", 0);
    static TOTAL: core::sync::atomic::AtomicU32 = core::sync::atomic::AtomicU32::new(0);
    use core::sync::atomic::Ordering::Relaxed;

    let mut steps = (1..=10).collect::<Vec<u32>>();
    task::create("add", 8192, move || SUM.with(|sum| *sum += steps.pop().unwrap_or(0)).unwrap())?;
    task::create("copy", 8192, || TOTAL.store(SUM.with(|sum| *sum).unwrap(), Relaxed))?;
    task::start()?;
    while TOTAL.load(Relaxed) != 55 {
        time::wait_period();
    }
    println!("bare: summed");
    Ok(())
}

fn drive() -> Result<()> {
    let (rtc, alarm) = (Device::open("rtc")?, 4);
    rtc.write_register(alarm, 77)?;
    // SAFETY: the alarm is the PL031's second register.
    let mapped = unsafe { device::map("rtc")?.add(1).read_volatile() };
    assert_eq!((mapped, rtc.read_register(alarm)?), (77, 77));
    assert_eq!(rtc.read_register(4096), Err(Error::EACCES));
    assert_eq!((region::map("frames")?.len(), region::dma_address("frames")), (4096, None));

    // SAFETY: nothing else uses the region.
    let mut queue = unsafe { Queue::open("frames", 1000)? };
    let fill = |room: &mut [u8]| room.iter_mut().take(9).map(|byte| *byte = 7).count();
    let sent = (0..9).take_while(|_| queue.send(fill).is_ok()).count();
    assert_eq!((sent, queue.capacity()), (3, 3));
    assert_eq!(queue.receive(|item| item == [7; 9]), Some(true));
    println!("bare: drove");
    Ok(())
}

#[inline(never)]
fn leap() {
    let mut large = core::mem::MaybeUninit::<[u8; 1 << 29]>::uninit();
    black_box(&mut large);
}

fn main() -> Result<()> {
    match process::args().nth(1).unwrap() {
        "tour" => block_on(tour())?,
        "tasks" => tasks()?,
        "drive" => drive()?,
        "panic" => black_box(None::<()>).expect("no value"), // panic
        "send" => Channel::open("answers")?.send(b"42")?,
        "fail" => drop(Channel::open("nowhere")?),
        _ => leap(),
    }
    Ok(())
}
