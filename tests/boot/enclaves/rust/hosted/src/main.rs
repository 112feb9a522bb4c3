//! An ordinary program with `std`. Its argument says what to try.

use std::collections::HashMap;
use std::hint::black_box;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{env, fs};

use ringmaster::channel::Channel;
use ringmaster::{executor, io, process};

include!(concat!(env!("OUT_DIR"), "/answer.rs"));

fn tour() -> std::io::Result<()> {
    let answer = itoa::Buffer::new().format(ANSWER).to_owned();
    assert_eq!(Channel::open("nowhere").err(), Some(ringmaster::Error::ENOENT));

    let map: HashMap<_, _> = (0..100).map(|n| (n, f64::from(n).sqrt())).collect();
    assert_eq!(map[&49], 7.0);

    fs::write("/tmp/first", &answer)?;
    fs::copy("/tmp/first", "/tmp/second")?;
    assert_eq!(fs::read_to_string("/tmp/second")?, "42");
    assert_eq!(fs::read_dir("/tmp")?.count(), 2);
    executor::block_on(io::remove_file("/tmp/first"))?;
    assert!(!fs::exists("/tmp/first")?);

    let listener = TcpListener::bind("127.0.0.1:7001")?;
    TcpStream::connect("127.0.0.1:7001")?.write_all(b"over TCP")?;
    let mut text = String::new();
    listener.accept()?.0.read_to_string(&mut text)?;
    assert_eq!(text, "over TCP");

    let start = Instant::now();
    std::thread::sleep(Duration::from_millis(30));
    assert!(start.elapsed() >= Duration::from_millis(30));
    assert!(!std::backtrace::Backtrace::force_capture().to_string().contains("main"));
    println!("hosted: toured");
    Ok(())
}

fn threads() {
    thread_local!(static OWN: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });

    let (sender, receiver) = mpsc::sync_channel(1);
    let total = Mutex::new(0);
    std::thread::scope(|scope| {
        for number in 1..=3 {
            let (sender, total) = (sender.clone(), &total);
            scope.spawn(move || {
                OWN.set(number);
                std::thread::sleep(Duration::from_millis(5));
                *total.lock().unwrap() += OWN.get();
                sender.send(number).unwrap();
            });
        }
        assert_eq!(receiver.iter().take(3).sum::<u32>(), 6);
    });
    assert_eq!((total.into_inner().unwrap(), OWN.get()), (6, 0));
    println!("hosted: joined");
}

fn panic_once() {
    if process::restarts() == 0 {
        std::panic::set_hook(Box::new(|_| eprintln!("its own hook")));
        black_box(Vec::<u8>::new()).remove(3); // panic
    }
    println!("hosted: restarted");
}

#[inline(never)]
fn leap() {
    let mut large = std::mem::MaybeUninit::<[u8; 1 << 29]>::uninit();
    black_box(&mut large);
}

/// `main` holds std's lock while it waits for Linux to boot, and the task fills the queue.
fn print_in_a_task() {
    let (sender, receiver) = mpsc::channel();
    let job = move || {
        println!("{:60}", ringmaster::time::stats().jobs);
        if ringmaster::time::stats().jobs == 100 {
            sender.send(ringmaster::time::now()).unwrap();
        }
    };
    ringmaster::task::create("talk", 8192, job).unwrap();
    ringmaster::task::start().unwrap();
    let start = ringmaster::time::now();
    println!("hosted: waiting");
    let elapsed = receiver.recv().unwrap() - start;
    println!("hosted: kept time {}", elapsed < Duration::from_millis(1050));
    std::thread::sleep(Duration::from_millis(200));
}

fn main() -> std::io::Result<()> {
    match env::args().nth(1).unwrap().as_str() {
        "tour" => tour()?,
        "threads" => threads(),
        "panic" => panic_once(),
        "task" => print_in_a_task(),
        _ => leap(),
    }
    Ok(())
}
