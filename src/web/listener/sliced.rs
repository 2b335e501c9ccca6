//! Hands a long part of an answer to the kernel a slice at a time, in full segments.
//!
//! The kernel takes no acknowledgement during a write, so after one long write a new connection has only begun to
//! open its window. With slices the client reads one while the next is copied.

use std::io::{IoSlice, Result};
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

const SLICE: usize = 128 * 1024;

pub struct Sliced {
    stream: TcpStream,
    is_corked: bool,
}

impl Sliced {
    pub fn new(stream: TcpStream) -> Self {
        // These options fail only on a connection that is already gone, which the next read or write finds out.
        _ = stream.set_nodelay(true);
        Self {
            stream,
            is_corked: false,
        }
    }

    /// While it is corked, the end of a slice waits for the start of the next.
    fn cork(&mut self, is_corked: bool) {
        if std::mem::replace(&mut self.is_corked, is_corked) != is_corked {
            #[cfg(target_os = "linux")]
            let _ = socket2::SockRef::from(&self.stream).set_tcp_cork(is_corked);
        }
    }
}

impl AsyncRead for Sliced {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Sliced {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<Result<usize>> {
        let Some(long) = parts.iter().position(|part| part.len() > SLICE) else {
            return Pin::new(&mut self.stream).poll_write_vectored(context, parts);
        };
        self.cork(true);
        let slice = [&parts[..long], &[IoSlice::new(&parts[long][..SLICE])]].concat();
        Pin::new(&mut self.stream).poll_write_vectored(context, &slice)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        self.cork(false);
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpListener;

    use super::*;

    #[tokio::test]
    async fn parts_arrive_whole_and_a_flush_holds_nothing_back() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut client = TcpStream::connect(listener.local_addr().unwrap())
            .await
            .unwrap();
        let mut server = Sliced::new(listener.accept().await.unwrap().0);
        let mut random = fastrand::Rng::with_seed(1);
        let lengths = [0, 7, SLICE * 3 + 1, 0, 5].into_iter();
        let parts: Vec<Vec<u8>> = lengths
            .map(|length| (0..length).map(|_| random.u8(..)).collect())
            .collect();
        let send = async {
            let mut slices: Vec<_> = parts.iter().map(|part| IoSlice::new(part)).collect();
            let mut rest = &mut slices[..];
            while !rest.is_empty() {
                let written = server.write_vectored(rest).await.unwrap();
                assert!((1..=SLICE + 7).contains(&written));
                IoSlice::advance_slices(&mut rest, written);
            }
            server.flush().await.unwrap();
        };
        let mut received = vec![0; parts.concat().len()];
        tokio::join!(send, client.read_exact(&mut received))
            .1
            .unwrap();
        assert!(received == parts.concat());
        #[cfg(target_os = "linux")]
        assert!(!socket2::SockRef::from(&server.stream).tcp_cork().unwrap());
    }
}
