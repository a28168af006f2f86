def sweep; end
