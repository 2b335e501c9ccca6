mod gate;
mod grouping;
mod life;
mod support;
