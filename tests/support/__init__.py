"""What tests are built from. None of it uses the code under test to work out an expected value."""
