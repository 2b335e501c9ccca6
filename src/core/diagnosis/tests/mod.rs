mod causes;
mod tracker;
